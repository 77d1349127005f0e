// Runs in the page's own world, before its scripts.
(() => {
  // The page's clock stands still while a script runs, so a loop that waits for it would never end.
  const READS_PER_MILLISECOND = 1000;
  let reads = 0;
  const ticking = (read) => () => read() + Math.floor(++reads / READS_PER_MILLISECOND);
  const now = (performance.now = ticking(performance.now.bind(performance)));
  const today = (Date.now = ticking(Date.now));
  window.Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (type, parts, made) => Reflect.construct(type, parts.length ? parts : [today()], made),
  });

  // Chromium draws by the real clock, so animations would hardly move while the page's clock skips.
  // One that never ends gets fewer frames after its first seconds.
  const { setTimeout, clearTimeout } = window;
  const SMOOTH_FRAMES = 600;
  let frames = 0;
  window.requestAnimationFrame = (callback) =>
    setTimeout(() => callback(now()), ++frames < SMOOTH_FRAMES ? 16 : 100);
  window.cancelAnimationFrame = (id) => clearTimeout(id);

  // A visitor sees what a closed shadow root holds.
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    return attachShadow.call(this, { ...options, mode: "open" });
  };

  // Their requests are not the page's, and would all fail. A page can do without them.
  window.open = () => null;
  delete window.SharedWorker;

  // A POST that is to outlive the page is a beacon. Nothing tells it from others once it is sent.
  const { fetch } = window;
  window.fetch = (resource, options) =>
    options?.keepalive && /^post$/i.test(options.method)
      ? Promise.resolve(new Response(null, { status: 204 }))
      : fetch(resource, options);
})();
