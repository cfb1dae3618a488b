// Runs in the local server's labelling page: true progress, waiting for the next items, and notes that last.
(() => {
  const WAITING = "Your items are completed for now. The next ones will appear here by themselves.";
  const STOPPED = "judgekit has stopped. Every label that you submitted is saved.";
  const page = location.pathname;
  const project = page.split("/")[2];
  let progress = null;
  let failures = 0;
  let wake = () => {};

  function setText(element, text) {
    if (element && element.textContent !== text) element.textContent = text;
  }

  function counter({ done, open, left }) {
    const answered = window.Htx?.annotationStore?.selected?.pk && !window.Htx.annotationStore.selected.skipped;
    const text = `${Math.min(done + (answered ? 0 : 1), done + open)} of ${done + open}`;
    return left == null ? text : `${text} · about ${left} left`;
  }

  function draw() {
    // The editor's own links change the address without asking the server.
    if (location.pathname !== page || window.dataManager?.lsf?.labelStream === false || !location.search.includes("labeling=1")) {
      if (!draw.leaving) location.replace(`${page}?labeling=1`);
      draw.leaving = true;
    }
    keepNotesOnSkip(window.dataManager?.lsf);
    const message = progress?.closing ?? (failures > 2 ? STOPPED : null);
    let notice = document.getElementById("jk-notice");
    if (message && !notice) {
      notice = document.body.appendChild(Object.assign(document.createElement("div"), { id: "jk-notice", role: "status" }));
    }
    if (message) setText(notice, message);
    else notice?.remove();
    if (progress?.done == null) return;
    setText(document.querySelector(".lsf-current-task__task-count"), counter(progress));
    offerWayOn();
    if (window.Htx?.noTask) setText(document.querySelector(".ant-result-title"), WAITING);
  }

  // Label Studio has no way forward for a rater who went back from the waiting page to their last answer.
  function offerWayOn() {
    const stuck = window.Htx?.annotationStore?.selected?.pk && !window.Htx.canGoNextTask && !window.Htx.isSubmitting;
    const button = document.getElementById("jk-go-on");
    if (!stuck) return button?.remove();
    if (button) return;
    const onclick = () => window.dataManager.lsf.loadTask();
    document.querySelector(".lsf-current-task")?.append(Object.assign(document.createElement("button"), { id: "jk-go-on", textContent: "Go on", onclick }));
  }

  async function poll() {
    const wasWaiting = window.Htx?.noTask;
    try {
      const response = await fetch(`/judgekit/progress/${project}`);
      if (response.status === 404) return location.reload(); // logged out
      progress = await response.json();
      failures = 0;
    } catch {
      failures += 1;
      return;
    }
    if (progress.closing) return;
    if (progress.closed) return location.replace("/");
    if (!wasWaiting || !window.Htx.noTask || window.Htx.isLoading) return;
    if (progress.ready) await window.dataManager.lsf.loadTask();
    else if (progress.other) location.assign(progress.other);
  }

  // Label Studio adds a typed note to the answer on Submit, but not on Skip.
  function keepNotesOnSkip(editor) {
    if (!editor || Object.hasOwn(editor, "submitCurrentAnnotation")) return;
    const submit = editor.submitCurrentAnnotation.bind(editor);
    editor.submitCurrentAnnotation = (...given) => {
      editor.currentAnnotation.beforeSend();
      return submit(...given).finally(() => wake());
    };
  }

  // It enables Update only for an answer that has a changed choice or a draft, so typing counts as a draft.
  document.addEventListener("input", () => {
    const answer = window.Htx?.annotationStore?.selected;
    if (answer?.pk && !answer.draftId) answer.setDraftId(-1);
  });

  addEventListener("DOMContentLoaded", async () => {
    new MutationObserver(draw).observe(document.body, { childList: true, subtree: true });
    for (;;) {
      const submitted = new Promise((resolve) => (wake = resolve));
      await poll().catch(console.error);
      draw();
      await Promise.race([submitted, new Promise((resolve) => setTimeout(resolve, window.Htx?.noTask ? 300 : 1000))]);
    }
  });
})();
