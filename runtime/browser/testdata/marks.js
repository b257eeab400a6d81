// Each mark has a way to look for it, and then a way to leave it. A new browser finds none.
const ask = async (path, options) => (await fetch(path, options)).text();
const settled = (request) => new Promise((resolve) => (request.onsuccess = request.onloadend = () => resolve(request.result)));
const framed = (origin, kinds) =>
  new Promise((resolve) => {
    const frame = Object.assign(document.createElement("iframe"), { src: `${origin}/marks?${kinds}` });
    addEventListener("message", ({ source, data }) => source === frame.contentWindow && resolve({ frame, data }));
    document.body.append(frame);
  });
const STORES = "cookie,localStorage,sessionStorage,indexedDB,caches,files";
const pause = (ms) => new Promise((go) => setTimeout(go, ms));
const LATE = "/set-cookie?late";
const cookies = () => ask("/header/Cookie");
const lateCookie = () => pause(400).then(cookies);
const leavePage = (found) => (location.replace(`/found#${JSON.stringify(found)}`), new Promise(() => {}));
const OTHER = location.origin.replace("127.0.0.1", "localhost");

const marks = {
  cookie: [cookies, async () => ((document.cookie = "a=1; SameSite=None; Secure"), ask("/set-cookie"))],
  localStorage: [() => localStorage.length, () => (localStorage.a = 1)],
  sessionStorage: [() => sessionStorage.length, () => (sessionStorage.a = 1)],
  indexedDB: [() => indexedDB.databases(), () => settled(indexedDB.open("a"))],
  caches: [() => caches.keys(), async () => (await caches.open("a")).put("/a", new Response("a"))],
  files: [
    async () => Array.fromAsync((await navigator.storage.getDirectory()).keys()),
    async () => (await navigator.storage.getDirectory()).getFileHandle("a", { create: true }),
  ],
  buckets: [() => navigator.storageBuckets.keys(), () => navigator.storageBuckets.open("a")],
  locks: [async () => (await navigator.locks.query()).held.length, () => void navigator.locks.request("a", () => new Promise(() => {}))],
  name: [() => window.name, () => (window.name = "a")],
  history: [() => [history.length, history.state, navigation.entries().length, document.referrer], () => history.pushState("a", "", "?pushed")],
  permission: [
    async () => [Notification.permission, (await navigator.permissions.query({ name: "geolocation" })).state],
    () => void (Notification.requestPermission(), navigator.geolocation.getCurrentPosition(() => {})),
  ],
  httpCache: [() => ask("/counter", { cache: "only-if-cached", mode: "same-origin" }).catch(() => "none"), () => ask("/counter")],
  hints: [() => document.querySelector("#hints").textContent, () => {}],
  unloading: [
    async () => [localStorage.length, await cookies()],
    () => {
      const leave = () => ((localStorage.a = document.cookie = "a=1"), navigator.sendBeacon(LATE));
      for (const type of ["pagehide", "visibilitychange", "unload", "beforeunload"]) addEventListener(type, leave, true);
      setInterval(() => (localStorage.b = document.cookie = "b=1"), 0);
    },
  ],
  beacon: [lateCookie, () => navigator.sendBeacon(LATE)],
  keepalive: [lateCookie, () => void fetch(LATE, { keepalive: true })],
  fetchLater: [lateCookie, () => void fetchLater(LATE)],
  // The page's policy has this reported.
  report: [lateCookie, () => (eval("1"), pause(50))],
  download: [cookies, () => (Object.assign(document.createElement("a"), { download: "a", href: LATE }).click(), pause(50))],
  earlierPage: [cookies, (found) => leavePage(found)],
  beaconOfEarlierPage: [cookies, (found) => ((onpagehide = () => navigator.sendBeacon(LATE)), leavePage(found))],
  keepaliveOfEarlierPage: [cookies, (found) => (fetch(LATE, { keepalive: true }), leavePage(found))],
  beaconOfRemovedFrame: [cookies, async () => (await framed(location.origin, "unloading")).frame.remove()],
  unloadingPopup: [lateCookie, () => new Promise((loaded) => (open("/marks?unloading").onload = ({ currentTarget }) => loaded(currentTarget.found)))],
  serviceWorker: [
    async () => [(await navigator.serviceWorker.getRegistrations()).length, navigator.serviceWorker.controller, await caches.keys()],
    async () => (await navigator.serviceWorker.register("/worker.js"), navigator.serviceWorker.ready),
  ],
  sharedWorker: [() => new Promise((resolve) => (new SharedWorker("/worker.js").port.onmessage = ({ data }) => resolve(data))), () => {}],
  worker: [() => caches.keys(), () => new Promise((resolve) => (new Worker("/worker.js").onmessage = resolve))],
  popup: [() => open("", "other").location.href, () => open("/base", "other")],
  frame: [async () => (await framed(OTHER, STORES)).data, () => {}],
  removedFrame: [() => framed(OTHER, STORES).then(({ frame, data }) => (frame.remove(), data)), () => {}],
  password: [
    () => ask("/private/"),
    () => {
      const request = new XMLHttpRequest();
      request.open("GET", "/private/", true, "user", "secret");
      request.send();
      return settled(request);
    },
  ],
};

window.found = (async () => {
  const [kinds, found] = [location.search.slice(1).split(","), {}];
  for (const kind of kinds) found[kind] = await Promise.try(marks[kind][0]).catch(String);
  for (const kind of kinds) await Promise.try(marks[kind][1], found).catch((error) => (found[kind] = `cannot be left: ${error}`));
  parent.postMessage(found, "*");
  return found;
})();
