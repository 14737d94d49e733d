// Sends the actions of controls.py to the server, uploads files, and draws figures.
(() => {
  let hasWork = false;
  let focused = null;
  let list = { element: null, scrolled: 0, picked: null }; // The list of columns.

  function send(action, values) {
    hasWork ||= action !== "go";
    Shiny.setInputValue(action, { arguments: values }, { priority: "event" });
  }

  function act(control, ...values) {
    send(control.dataset.action, [...JSON.parse(control.dataset.keys), ...values]);
  }

  function valueOf(control) {
    if (control.type === "checkbox") return control.checked;
    return control.multiple ? [...control.selectedOptions].map((own) => own.value) : control.value;
  }

  // Boxes that have a value make a list of those that are ticked.
  function fieldsOf(form) {
    const fields = {};
    for (const control of form.querySelectorAll("input, select")) {
      const name = control.name || control.id;
      if (control.type === "checkbox" && control.hasAttribute("value")) {
        fields[name] ??= [];
        if (control.checked) fields[name].push(control.value);
      } else {
        fields[name] = valueOf(control);
      }
    }
    return fields;
  }

  async function upload(input) {
    const [file] = input.files;
    if (!file) return;
    const { upload: action, limit } = input.dataset;
    input.parentElement.classList.add("sending");
    try {
      if (file.size > limit * 1e6) {
        throw new Error(`${file.name} is larger than the limit of ${limit} MB.`);
      }
      const session = Shiny.shinyapp.config.sessionId;
      const address = `upload/${session}?name=${encodeURIComponent(file.name)}`;
      const response = await fetch(address, { method: "POST", body: file });
      if (!response.ok) throw new Error(await response.text());
      send(action, [await response.text(), ""]);
    } catch (error) {
      send(action, ["", error.message]);
    } finally {
      input.parentElement.classList.remove("sending");
      input.value = ""; // So that the same file can be chosen again, once it is mended.
    }
  }

  async function draw(place) {
    const address = place.dataset.figure;
    delete place.dataset.figure;
    try {
      const spec = await (await fetch(address)).json();
      if (spec.refusal) throw new Error(spec.refusal);
      if (!place.isConnected) return;
      await costructureEmbed(place, spec);
      place.classList.replace("drawing", "drawn");
    } catch (error) {
      place.className = "not-drawn";
      place.textContent = error.message;
    }
  }

  document.addEventListener("click", ({ target }) => {
    const button = target.closest("button[data-action]");
    if (!button) return;
    const form = button.closest(".form");
    act(button, ...(form ? [fieldsOf(form)] : []));
    if (form) list.picked = null;
  });

  document.addEventListener("change", ({ target }) => {
    if (target.dataset.upload) upload(target);
    else if (target.dataset.action) act(target, valueOf(target));
    else if (target === list.element) list.picked = new Set(valueOf(target));
  });

  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.matches(".form input[name]")) {
      target.closest(".form").querySelector(".btn-primary").click();
    }
  });

  document.addEventListener("focusin", ({ target }) => (focused = target));
  document.addEventListener("shown.bs.tab", ({ target }) => target.closest("#step") && scrollTo(0, 0));
  addEventListener("beforeunload", (event) => hasWork && event.preventDefault());

  // A control that was drawn afresh gets the keyboard back.
  function refocus() {
    if (!focused?.dataset.action || focused.isConnected) return;
    const { action, keys } = focused.dataset;
    const twins = document.querySelectorAll(`[data-action="${action}"]`);
    [...twins].find((own) => own.dataset.keys === keys)?.focus({ preventScroll: true });
  }

  // The list is drawn afresh after each edit. It keeps its place, and what was selected since.
  function keepList() {
    const element = document.querySelector("[data-list]");
    if (!element || element === list.element) return;
    if (element.dataset.list === list.element?.dataset.list) {
      for (const own of list.picked ? element.options : []) own.selected = list.picked.has(own.value);
      element.scrollTop = list.scrolled;
      list.element = element;
    } else {
      list = { element, scrolled: 0, picked: null };
    }
    element.onscroll = () => element.isConnected && (list.scrolled = element.scrollTop);
  }

  new MutationObserver((changes) => {
    for (const node of changes.flatMap((change) => [...change.removedNodes])) {
      node.querySelectorAll?.(".drawn").forEach((own) => own.costructureRelease());
    }
    document.querySelectorAll("[data-figure]").forEach(draw);
    refocus();
    keepList();
  }).observe(document.documentElement, { childList: true, subtree: true });

  $(document).on("shiny:disconnected", () => {
    hasWork = false;
    document.getElementById("stopped").hidden = false;
  });
})();
