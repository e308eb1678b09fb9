// The service worker of a static site. The network comes first, so that a visitor never gets old rules while online.
importScripts("files.js");

// Several sites may share an origin, and so its caches.
const SITE = `gfxfit ${registration.scope} `;

oninstall = (event) => {
  const requests = ["./", ...FILES].map((name) => new Request(name, { cache: "no-cache" }));
  event.waitUntil(caches.open(SITE + BUILD).then((cache) => cache.addAll(requests)).then(() => skipWaiting()));
};

onactivate = (event) => {
  const isOld = (name) => name.startsWith(SITE) && name != SITE + BUILD;
  const forget = (names) => Promise.all(names.filter(isOld).map((name) => caches.delete(name)));
  event.waitUntil(caches.keys().then(forget).then(() => clients.claim()));
};

onfetch = (event) => {
  const kept = () => caches.match(event.request, { cacheName: SITE + BUILD, ignoreSearch: true, ignoreVary: true });
  event.respondWith(fetch(event.request).catch(async () => (await kept()) ?? Response.error()));
};
