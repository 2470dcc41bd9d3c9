// Marking an abbreviation that the model missed: by selection, by tap or by keyboard.

import { $, $$, complain, firstMissing, go, phrase } from "./questions.js";

const words = () => $$(".passage [data-at]");
const characters = (text) => [...text]; // code points, as the server counts them
const startOf = (word) => Number(word.dataset.at);
const endOf = (word) => startOf(word) + characters(word.textContent).length;
const rangeOf = (card) => card.dataset.span.split("-").map(Number);
let anchor = 0;
let cursor = 0;

export const isMarking = () => $("#task").classList.contains("marking");

export function setMarking(on) {
  $("#task").classList.toggle("marking", on);
  $("[data-action=mark]").setAttribute("aria-pressed", on);
  $(".handle").setAttribute("aria-expanded", !on); // on a phone, make room for the text
  anchor = cursor = 0;
  if (on) $("[data-action=mark]").focus({ preventScroll: true });
  paint();
}

/** Mark the selection if there is one, and otherwise let the rater pick a word. */
export function startMarking() {
  if (!$("#new-card")) return;
  const pieces = selectedPieces();
  if (pieces.length) mark(pieces);
  else setMarking(!isMarking());
}

export function moveCursor(distance, extend) {
  cursor = Math.max(0, Math.min(words().length - 1, cursor + distance));
  if (!extend) anchor = cursor;
  paint();
  words()[cursor]?.scrollIntoView({ block: "nearest" });
}

export const markCursor = () => markWords($$(".passage .cursor"));
export const markWords = (chosen) => mark(chosen.map((word) => ({ start: startOf(word), end: endOf(word) })));

export function unmark(card) {
  card.remove();
  changed();
  go(firstMissing());
}

export function paint() {
  const marks = $$("#cards [data-missed]").map(rangeOf);
  if (!marks.length && !isMarking() && !$(".passage :is(.missed, .cursor)")) return;
  words().forEach((word, index) => {
    word.classList.toggle("missed", marks.some(([start, end]) => start < endOf(word) && startOf(word) < end));
    word.classList.toggle("cursor", isMarking() && index >= Math.min(anchor, cursor) && index <= Math.max(anchor, cursor));
  });
}

/** Add the card for a mark, and return it; null if it overlaps another span. */
export function addCard(start, end) {
  if ($$("#cards .span-card").map(rangeOf).some(([from, to]) => from < end && start < to)) return null;
  const card = $("#new-card").content.firstElementChild.cloneNode(true);
  card.dataset.span = $("[name=mark]", card).value = `${start}-${end}`;
  $("mark", card).textContent = textBetween(start, end);
  for (const input of $$(".question input", card)) input.name = `s${start}-${end}-${input.name}`;
  $("#cards").append(card);
  return card;
}

function textBetween(start, end) {
  const inside = words().filter((word) => start < endOf(word) && startOf(word) < end);
  const part = (word) => characters(word.textContent).slice(Math.max(0, start - startOf(word)), end - startOf(word)).join("");
  return inside.map((word, index) => (index && endOf(inside[index - 1]) < startOf(word) ? " " : "") + part(word)).join("");
}

/** The selected part of each word that the selection touches. */
function selectedPieces() {
  const selection = getSelection();
  if (selection.isCollapsed) return [];
  const range = selection.getRangeAt(0);
  return words().flatMap((word) => {
    const node = word.firstChild;
    if (!range.intersectsNode(node)) return [];
    const from = range.startContainer === node ? range.startOffset : 0;
    const to = range.endContainer === node ? range.endOffset : node.length;
    const offset = (index) => startOf(word) + characters(node.data.slice(0, index)).length;
    return from < to ? [{ start: offset(from), end: offset(to) }] : [];
  });
}

function mark(pieces) {
  if (!pieces.length) return;
  const card = addCard(pieces[0].start, pieces.at(-1).end);
  if (!card) return complain(phrase("overlap"));
  getSelection().removeAllRanges();
  setMarking(false);
  changed();
  go($(".question", card));
}

function changed() {
  paint();
  $("#task").dispatchEvent(new Event("input", { bubbles: true }));
}
