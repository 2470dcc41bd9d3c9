// Moving through the rubric's questions.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

const shown = () => $$("#task .question:not([hidden])");
const isAnswered = (question) => Boolean($(":checked", question) || $("input:not([type])", question)?.value.trim());
let last = null;

export const phrase = (name) => $("#phrases").dataset[name];
export const complain = (text) => ($("#problem").textContent = text);
export const firstMissing = () => shown().find((question) => "required" in question.dataset && !isAnswered(question));

/** The question that a key press answers. It stays so while the rater clicks in the text. */
export const current = () => (last?.isConnected && !last.hidden ? last : null);

export function track(element) {
  if (!element.closest(".question, .finish")) return;
  last = element.closest(".question");
  $(".expanded.current")?.classList.remove("current");
  const span = $(`.expanded[data-span="${element.closest(".span-card")?.dataset.span}"]`);
  span?.classList.add("current");
  span?.scrollIntoView({ block: "nearest" });
}

/** Go to a question, or to the submit button if there is none. */
export function go(question) {
  $(".handle").setAttribute("aria-expanded", "true");
  const target = question ? ($("input:not([type]), textarea", question) ?? question) : $("#submit");
  target.focus({ preventScroll: true });
  track(target);
  question?.scrollIntoView({ block: "nearest" });
}

export function step(direction) {
  const questions = shown();
  const index = current() ? questions.indexOf(current()) : questions.length;
  go(questions[Math.max(0, index + direction)]);
}

/** Spell out the anchor of this score, else of the chosen one, else the question. */
export function explain(question, radio = $(":checked", question)) {
  const index = $$("[type=radio]", question).indexOf(radio) + 1;
  $$(".hints p", question).forEach((hint, position) => hint.classList.toggle("shown", position === index));
}

/** Bring the anchors and the follow-up questions in line with the answers. */
export function refresh() {
  for (const radio of $$(".question :checked")) explain(radio.closest(".question"));
  for (const card of $$("#cards .span-card:not([data-missed])")) {
    const grade = $(":checked", $(".question", card))?.value;
    for (const question of $$("[data-follows]", card)) question.hidden = !question.dataset.follows.split(" ").includes(grade);
  }
}

export function begin() {
  refresh();
  go(firstMissing() ?? ($("#task").revision.value === "0" && !$("#task :checked") ? shown()[0] : undefined));
}
