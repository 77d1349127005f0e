"use strict";

const REFRESH_MS = 2000;
const DOUBLE_CLICK_MS = 500;
const FROM_SCRIPT = { "X-Requested-With": "treadlight" };
const pulse = document.getElementById("pulse");
const problem = document.getElementById("problem");
const signedOut = document.getElementById("signed-out");
const edited = new WeakSet();
let latestRefresh = 0;
let isBusy = false;

// Changes the page in place, so that focus, scrolling and selected text survive.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  if (edited.has(old)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else if (name !== "open") old.removeAttribute(name);
  }
  const had = [...old.childNodes];
  const wanted = [...fresh.childNodes];
  wanted.forEach((child, n) => (had[n] ? patch(had[n], child) : old.append(child)));
  had.slice(wanted.length).forEach((child) => child.remove());
}

function showPulse(text) {
  if (pulse.textContent !== text) pulse.textContent = text;
  pulse.className = text === "Live" ? "good" : "bad";
  if (text !== "Not updating") signedOut.hidden = text === "Live";
}

async function refresh() {
  const mine = ++latestRefresh;
  try {
    const signal = AbortSignal.timeout(30000);
    const response = await fetch(location.href, { headers: FROM_SCRIPT, signal });
    if (!response.ok) return showPulse(response.status === 401 ? "Signed out" : "Not updating");
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (mine !== latestRefresh) return;
    const focused = document.activeElement;
    patch(document.querySelector("main"), page.querySelector("main"));
    setBusy(isBusy);
    if (!focused.isConnected) twinOf(focused)?.focus({ preventScroll: true });
    showPulse("Live");
  } catch {
    showPulse("Not updating");
  }
}

function twinOf(element) {
  if (element.id) return document.getElementById(element.id);
  return [...document.links].find((link) => link.href === element.href);
}

async function keepRefreshing() {
  const started = performance.now();
  if (!document.hidden) await refresh();
  // A page that is slow to make is asked for less often.
  setTimeout(keepRefreshing, Math.max(REFRESH_MS, 10 * (performance.now() - started)));
}

// Not `disabled`, which would take the focus away.
function setBusy(busy) {
  isBusy = busy;
  for (const button of document.querySelectorAll("main button")) {
    button.ariaDisabled = busy ? "true" : null;
  }
}

// One at a time, and not in quick succession: a double click's second half would land on the
// button that undoes the first.
async function post(url, body, form, method = "POST") {
  if (isBusy) return;
  setBusy(true);
  const settled = new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK_MS));
  const headers = { ...FROM_SCRIPT, "Content-Type": "application/json" };
  let accepted;
  try {
    const response = await fetch(url, { method, headers, body, signal: AbortSignal.timeout(30000) });
    if (response.status === 401) {
      showPulse("Signed out");
      throw new Error("your sign-in has ended");
    }
    if (!response.ok) throw new Error(await complaint(response));
    problem.hidden = true;
    edited.delete(form);
    await refresh();
    form?.reset();
    accepted = response;
  } catch (error) {
    showProblem(error);
  }
  await settled;
  setBusy(false);
  return accepted;
}

function showProblem(error) {
  problem.textContent = `That did not work: ${error.message}`;
  problem.hidden = false;
}

async function signOut() {
  await fetch("/sign-out", { method: "POST", headers: FROM_SCRIPT });
  location.assign("/sign-in");
}

function press({ post: url, body, method, confirm: question }) {
  if (!isBusy && (!question || confirm(question))) post(url, body, undefined, method);
}

async function complaint(response) {
  const { detail = response.statusText } = await response.json().catch(() => ({}));
  return Array.isArray(detail) ? detail.map((each) => each.msg).join("; ") : detail;
}

document.addEventListener("input", ({ target }) => target.form && edited.add(target.form));

document.addEventListener("click", ({ target, detail: clicks }) => {
  if (target === problem) problem.hidden = true;
  else if (target.id === "sign-out") signOut().catch(showProblem);
  else if (target.dataset.post && clicks < 2) press(target.dataset);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.assign) return;
  event.preventDefault();
  const order = { proxy_ids: [Number(form.proxy.value)], priority: Number(form.priority.value) };
  post(form.dataset.assign, JSON.stringify(order), form);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.priority) return;
  event.preventDefault();
  post(form.dataset.priority, JSON.stringify({ priority: Number(form.priority.value) }), form);
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!("watch" in form.dataset)) return;
  event.preventDefault();
  // A column of cells arrives as one line.
  const urls = form.url.value.trim().split(/\s+(?=https?:\/\/)/i);
  const body = JSON.stringify({ urls, product: form.product.value.trim() || null });
  const response = await post("/api/admin/listings", body, form);
  if (!response) return;
  const products = new Set((await response.json()).map((listing) => listing.product));
  if (products.size === 1) location.assign(`/product?code=${encodeURIComponent([...products][0])}`);
  else location.assign("/products?view=added");
});

// Its empty address would only move to the page's fragment, if there is one.
signedOut.querySelector("a").addEventListener("click", (event) => {
  event.preventDefault();
  location.reload();
});

showPulse("Live");
setTimeout(keepRefreshing, REFRESH_MS);
