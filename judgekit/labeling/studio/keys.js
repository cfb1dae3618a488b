// Runs in the local server's labelling page: the keys that a labelling config cannot define.
(() => {
  const LINE = 60;
  const GLANCE_MS = 250; // a key that comes sooner after an item was meant for the one before
  const TEAM_HINT = ", then Ctrl+Enter";
  const LOCAL_HINT = " to submit. Before it, n writes a note. Space and ↓ scroll, ← goes back and → on";
  let shown = { task: null, since: 0 };

  const answer = () => window.Htx.annotationStore.selected;
  const controls = () => [...answer().names.values()].filter((each) => each.type === "choices");
  const isBusy = () => window.Htx.isSubmitting || window.Htx.isLoading;
  const isCovered = () =>
    [...document.querySelectorAll("#jk-notice, .jk-codebook, .ant-modal")].some((each) => each.checkVisibility());

  function scrollingParts() {
    const item = document.querySelector(".jk-item");
    const parts = [...item.querySelectorAll("*")];
    for (let outer = item; outer; outer = outer.parentElement) parts.push(outer);
    return parts.filter((part) => part.scrollHeight > part.clientHeight && /auto|scroll/.test(getComputedStyle(part).overflowY));
  }

  function scroll({ key, shiftKey }) {
    const lines = { ArrowDown: 1, ArrowUp: -1, End: 1e6, Home: -1e6 }[key];
    const pages = { PageDown: 1, PageUp: -1, " ": shiftKey ? -1 : 1 }[key];
    if (!lines && !pages) return false;
    // Half a page, so that no line passes unseen under a field that stays at the top.
    for (const part of scrollingParts()) part.scrollBy(0, lines ? lines * LINE : (pages * part.clientHeight) / 2);
    return true;
  }

  function click(selector) {
    const button = document.querySelector(selector);
    if (!isBusy()) button?.click();
    return Boolean(button);
  }

  function submit() {
    document.activeElement.blur(); // a note that is being edited is kept when it loses the focus
    answer().submissionInProgress();
    if (answer().pk) window.Htx.updateAnnotation({ was_cancelled: false }); // or a skip would stay one
    else window.Htx.submitAnnotation();
  }

  // Label Studio also gives unseen keys to the choices that have none. Those only select.
  function choiceOf(event) {
    const keys = [event.key.toLowerCase(), event.code.replace("Digit", "")];
    const choices = controls().flatMap((control) => control.children);
    return choices.find((choice) => keys.includes(choice.hotkey) && choice.html?.includes("<kbd>"));
  }

  function label(choice, event) {
    if (event.repeat || isBusy() || performance.now() - shown.since < GLANCE_MS) return;
    if (!choice.sel) choice.toggleSelected();
    const questions = controls().filter((control) => control.required);
    // More of a rubric's answers may be about to change.
    const isRevision = answer().pk && !answer().skipped && questions.length > 1;
    if (!isRevision && questions.every((control) => control.children.some((each) => each.sel))) submit();
  }

  // Returns whether the key is ours.
  function handle(event) {
    const isTyping = event.target.matches("textarea, input:not([type=radio], [type=checkbox])");
    if (isCovered()) return !isTyping && Boolean(choiceOf(event));
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      const hasAnswer = isTyping || answer().results.length; // from habit, it may follow a key that has submitted
      if (hasAnswer && !isBusy()) submit();
      return true;
    }
    if (event.ctrlKey || event.metaKey || event.altKey) return false;
    if (isTyping) {
      if (event.key === "Escape") event.target.blur();
      return false;
    }
    const choice = choiceOf(event);
    if (choice?.parent.required) label(choice, event);
    if (choice) return choice.parent.required;
    if (event.key === "n") document.querySelector('.jk-answer [name="note"]')?.focus();
    if (event.key === "ArrowLeft") click('[data-testid="prev-task"]');
    // On an item without an answer, the same button would postpone it.
    if (event.key === "ArrowRight" && answer().pk) click("#jk-go-on") || click('[data-testid="next-task"]');
    const opensFold = event.key === " " && event.target.matches("summary");
    return event.key === "n" || (!opensFold && scroll(event));
  }

  function greet() {
    const task = window.Htx?.task?.id;
    if (!document.querySelector(".jk-item")) return;
    if (task !== shown.task) {
      shown = { task, since: performance.now() };
      for (const part of scrollingParts()) part.scrollTo(0, 0);
    }
    // The config's hint is written for a team's server, which does not run this file.
    for (const hint of document.querySelectorAll(".jk-answer :is(h3, h4, h5)")) {
      if (hint.textContent.includes(TEAM_HINT)) hint.textContent = hint.textContent.replace(TEAM_HINT, LOCAL_HINT);
    }
  }

  function onKey(event) {
    if (!document.querySelector(".jk-item") || event.isComposing || !handle(event)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  addEventListener("keydown", onKey, { capture: true });
  new MutationObserver(greet).observe(document.documentElement, { childList: true, subtree: true });
})();
