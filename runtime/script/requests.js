/**
 * @typedef {object} Call
 * @property {string} method
 * @property {string} url
 * @property {string} body If it is text.
 * @property {boolean} heeded The page waits for the reply, as it does not for a tracker's.
 * @property {boolean} byScript
 * @property {number} round How many quick requests of its kind led up to it.
 * @property {boolean} [endless] The reply is a stream of events.
 * @property {boolean} [failed]
 * @property {boolean} [isDeferred] The site said to ask again, with status 202.
 * @property {string} [refusal] The reply, if it is a short object that may be an error.
 * @property {"unreadable" | "aborted"} [problem] What went wrong although the network did its part.
 * @property {boolean} [unhandled] Its reply led to an error that the page did not catch.
 */

/**
 * Reports a document's calls of fetch and XMLHttpRequest as tasks, which last until the reply is read.
 *
 * @param {Tracker} tracker
 * @param {(method: string, url: string) => string} keyOf
 * @returns {Task[]} The latest of them.
 */
function watchRequests(tracker, keyOf) {
  const [MAX_KEPT, MAX_ROUNDS, QUICK_MS] = [300, 50, 1000];
  const { stringify } = JSON;
  /** @type {Task[]} */
  const kept = [];
  /** @type {WeakMap<object, Task & {call: Call}>} The task of a reply's promise, body or reader, or of an XMLHttpRequest. */
  const taskOf = new WeakMap();

  /**
   * @param {unknown} method
   * @param {unknown} address
   * @param {unknown} body
   * @param {boolean} heeded
   */
  function begin(method, address, body, heeded) {
    const url = URL.parse(String(address), document.baseURI)?.href.split("#")[0] ?? "";
    const call = { method: String(method).toUpperCase(), url, body: typeof body === "string" ? body : "", heeded, byScript: tracker.isScript(), round: 0 };
    const key = keyOf(call.method, url);
    const before = tracker.repeated(key);
    const withoutTime = (/** @type {Call} */ { url, body }) => (url + body).replace(/\d{10,}/g, "");
    let previous = before?.effect;
    if (before?.call) {
      // A retry, or the next part of something that is loaded piece by piece, is no poll.
      const continues = withoutTime(before.call) !== withoutTime(call) && Number(before.ended) - before.began < QUICK_MS;
      call.round = before.call.round + 1;
      if ((before.call.failed || before.call.isDeferred || continues) && call.round < MAX_ROUNDS) previous = undefined;
    }
    const task = /** @type {Task & {call: Call}} */ (tracker.begin({ key, call, previous }));
    if (kept.push(task) > MAX_KEPT) kept.shift();
    return task;
  }

  /**
   * Unlike a plain promise, this hears of it when the page awaits it.
   *
   * @extends {Promise<any>}
   */
  class Reply extends Promise {
    /**
     * @param {any} [fulfilled]
     * @param {any} [rejected]
     * @returns {any}
     */
    then(fulfilled, rejected) {
      const [task, derived] = [taskOf.get(this), super.then(fulfilled, rejected)];
      if (task) taskOf.set(derived, task);
      if (task && typeof fulfilled === "function") task.call.heeded = true;
      return derived;
    }
  }

  /**
   * @param {Call} call
   * @param {any} body As the page got it.
   */
  function noteRefusal(call, body) {
    const hasSigns =
      typeof body === "string" ? body.length < 1000 && body[0] === "{" : body?.ok === false || body?.success === false || body?.error || body?.errors;
    if (!hasSigns || body instanceof Response) return;
    const text = typeof body === "string" ? body : stringify(body);
    if (text.length < 1000 && /false|error/.test(text)) call.refusal = text;
  }

  /**
   * @param {Call} call
   * @param {number} status
   */
  const noteStatus = (call, status) => Object.assign(call, { failed: status === 0 || status >= 400, isDeferred: status === 202 });

  /**
   * Keeps a task open until a promise settles.
   *
   * @param {Task & {call: Call}} task
   * @param {Promise<any>} promise
   */
  function hold(task, promise) {
    tracker.resume(task);
    return promise.then(
      (value) => {
        noteRefusal(task.call, value);
        tracker.end(task);
        return value;
      },
      (error) => {
        task.call.failed = true;
        if (error?.name !== "TypeError") task.call.problem = error?.name === "SyntaxError" ? "unreadable" : "aborted";
        tracker.end(task);
        throw error;
      },
    );
  }

  tracker.wrap(window, "fetch", (send, args) => {
    const [resource, options] = args;
    const task = begin(options?.method ?? resource?.method ?? "GET", resource?.url ?? resource, options?.body, false);
    const noted = send(...args).then((/** @type {Response} */ response) => {
      // The reply of another site may be opaque, with no status.
      noteStatus(task.call, response.status || 200).endless = /event-stream/.test(response.headers.get("content-type") ?? "");
      for (const part of [response, response.body]) if (part) taskOf.set(part, task);
      return response;
    });
    const reply = new Reply((resolve, reject) => hold(task, noted).then(resolve, reject));
    taskOf.set(reply, task);
    return reply;
  });
  for (const [owner, name] of [
    [Response, "clone"],
    [ReadableStream, "getReader"],
    [ReadableStream, "pipeThrough"],
  ]) {
    tracker.wrap(/** @type {any} */ (owner).prototype, String(name), (derive, args, self) => {
      const [task, derived] = [taskOf.get(self), derive(...args)];
      if (task) taskOf.set(derived, task);
      return derived;
    });
  }
  for (const [owner, name] of [...["json", "text", "arrayBuffer", "blob"].map((name) => [Response, name]), [ReadableStreamDefaultReader, "read"]]) {
    tracker.wrap(/** @type {any} */ (owner).prototype, String(name), (read, args, self) => {
      const task = taskOf.get(self);
      return task ? hold(task, read(...args)) : read(...args);
    });
  }

  /** @type {WeakMap<XMLHttpRequest, unknown[]>} */
  const opened = new WeakMap();
  const listenedTo = new WeakSet();
  // Some frameworks keep the handlers to themselves, and listen in a way of their own.
  const { addEventListener } = EventTarget.prototype;
  const hasHandler = (/** @type {XMLHttpRequest} */ request) =>
    listenedTo.has(request) ||
    EventTarget.prototype.addEventListener !== addEventListener ||
    Boolean(request.onload ?? request.onloadend ?? request.onreadystatechange);
  XMLHttpRequest.prototype.addEventListener = function (/** @type {[string, any]} */ ...args) {
    listenedTo.add(this);
    EventTarget.prototype.addEventListener.apply(this, args);
  };
  tracker.wrap(XMLHttpRequest.prototype, "open", (open, args, request) => (opened.set(request, args), open(...args)));
  tracker.wrap(XMLHttpRequest.prototype, "send", (send, args, /** @type {XMLHttpRequest} */ request) => {
    const result = send(...args);
    if (request.readyState === XMLHttpRequest.DONE) return result;
    const [method, address] = opened.get(request) ?? [];
    const task = begin(method, address, args[0], false);
    // A handler may still be set just after the request is sent.
    queueMicrotask(() => (task.call.heeded = hasHandler(request)));
    const listening = new AbortController();
    // A listener that captures runs before the page's own.
    const on = (/** @type {string} */ type, /** @type {() => unknown} */ listener) =>
      addEventListener.call(request, type, listener, { capture: true, signal: listening.signal });
    on("readystatechange", () => {
      if (request.readyState !== XMLHttpRequest.DONE) return;
      noteRefusal(noteStatus(task.call, request.status), /^(text|json|)$/.test(request.responseType) ? request.response : undefined);
      if (request.responseType === "json" && request.status === 200 && request.response === null) task.call.problem = "unreadable";
      tracker.end(task);
    });
    for (const type of ["abort", "timeout"]) on(type, () => (task.call.problem = "aborted"));
    on("loadend", () => (task.ended ?? tracker.end(task), listening.abort()));
    return result;
  });

  for (const type of ["error", "unhandledrejection"]) {
    window.addEventListener(type, () => {
      const call = tracker.cause()?.call;
      if (call) call.unhandled = true;
    });
  }
  return kept;
}
