async () => {
  const { web, turn, stun, quic } = document.body.dataset;
  // Each way has a host of its own, so that warnings tell them apart.
  const outside = (way, scheme = "http") => `${scheme}://${way}.localhost:${web.split(":")[1]}/${way}`;
  const until = (target, ...events) => new Promise((resolve) => events.forEach((event) => target.addEventListener(event, resolve)));
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

  navigator.sendBeacon(outside("beacon"), "data");
  window.open(outside("popup"));
  const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), { src: outside("frame") }));
  const framed = until(frame, "load");
  const worker = new Worker(URL.createObjectURL(new Blob([`fetch("${outside("worker")}", { mode: "no-cors" }).catch(() => {}).then(() => postMessage(0))`])));
  const worked = until(worker, "message");
  const peer = new RTCPeerConnection({ iceServers: [{ urls: `stun:${stun}` }, { urls: `turn:${turn}?transport=tcp`, username: "a", credential: "b" }] });
  peer.createDataChannel("data");
  await peer.setLocalDescription();
  const transport = new WebTransport(`https://${quic}/`);
  transport.closed.catch(() => {});
  transport.ready.catch(() => {});
  await Promise.allSettled([
    fetch(outside("fetch"), { mode: "no-cors" }),
    fetch("/leaving/redirect", { mode: "no-cors" }),
    until(new WebSocket(outside("websocket", "ws")), "open", "error"),
    worked,
    framed,
  ]);
  // The other ways do not say when they have given up.
  let missing;
  for (let round = 0; round < (location.search ? 100 : 5) && missing !== ""; round++) {
    await pause(100);
    missing = await (await fetch("/leaving/missing")).text();
  }
  return location.search && missing ? `missing: ${missing}` : "tried";
}
