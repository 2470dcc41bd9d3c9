// Small behaviours that any page can ask for with a data attribute.

document.addEventListener("click", async (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  const { confirm: question, fill, copy } = button.dataset;
  if (question && !confirm(question)) event.preventDefault();
  if (fill) document.getElementById(fill).value = button.textContent;
  if (copy !== undefined) {
    const input = button.parentElement.querySelector("input");
    input.select();
    await navigator.clipboard.writeText(input.value);
    button.textContent = "Copied";
  }
});
