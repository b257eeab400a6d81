// This alone runs in the page's own world, where the answer to confirm() can be seen.
if (!Object.hasOwn(confirm, "apimemcp")) {
  window.confirm = new Proxy(Object.assign(confirm.bind(window), { apimemcp: true }), {
    apply(ask, self, [question]) {
      const accepted = ask(question);
      dispatchEvent(new CustomEvent("apimemcp-confirm", { detail: accepted }));
      return accepted;
    },
  });
}
