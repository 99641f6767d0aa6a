// Every page works without this. It adds search as you type, live filters, keys and copying.
"use strict";

const TYPING_PAUSE_MS = 90;
const POLL_MS = 1000;
const COPIED_MS = 1500;
const GONE = "lintai ui has stopped. Run it again, and open the address that it prints.";

const one = (selector, within = document) => within.querySelector(selector);
const searchBox = one("#search input");
let shown = location.pathname + location.search;
let typing, request;

async function fetchPage(url, signal) {
  const response = await fetch(url, { signal });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { page, status: response.status };
}

// Shows the form's page in place, so the field keeps its focus.
async function follow(form, parts) {
  const filled = [...new FormData(form)].filter(([, value]) => value);
  const url = new URL(form.action);
  const isSamePage = url.pathname === location.pathname;
  if (isSamePage && new URLSearchParams(location.search).has("history")) filled.push(["history", 1]);
  url.search = new URLSearchParams(filled);
  request?.abort();
  request = new AbortController();
  try {
    const { page, status } = await fetchPage(url, request.signal);
    if (status !== 200 || !parts.every((part) => one(part, page))) return location.assign(url);
    for (const part of [...parts, ".top nav", ".when"]) one(part).replaceWith(one(part, page));
    document.title = page.title;
    history[isSamePage ? "replaceState" : "pushState"](null, "", url);
    shown = url.pathname + url.search;
    one("#announcer").textContent = one("[data-announce]")?.textContent ?? "";
  } catch (error) {
    if (error.name !== "AbortError") warn(GONE);
  }
}

function warn(text) {
  one("#warning")?.remove();
  const facts = { id: "warning", className: "banner bad", role: "alert", textContent: text };
  one("main").prepend(Object.assign(document.createElement("p"), facts));
}

document.addEventListener("input", ({ target: { form } }) => {
  const parts = { search: ["main"], filters: ["#count", "#list"] }[form?.getAttribute("id")];
  // What somebody has begun to write must not be swapped away.
  const drafts = [...document.querySelectorAll("textarea")];
  if (!parts || drafts.some((draft) => draft.value !== draft.defaultValue)) return;
  clearTimeout(typing);
  typing = setTimeout(follow, TYPING_PAUSE_MS, form, parts);
});

addEventListener("popstate", () => {
  if (location.pathname + location.search !== shown) location.reload();
});

// A double click must not store a note twice.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

const listed = () => [...document.querySelectorAll("a.memory")].filter((a) => a.checkVisibility());

// With no item in focus, the keys go on from the first one in the window.
function step(by) {
  const links = listed();
  const now = links.indexOf(document.activeElement);
  const next = now < 0 ? links.findIndex((a) => a.getBoundingClientRect().top >= 0) : now + by;
  (next < 0 ? (now < 0 ? links.at(-1) : searchBox) : links[next])?.focus();
}

// Pages are never cached, so the place in a list is kept in the history, for Back to return to.
document.addEventListener("focusin", ({ target }) => {
  if (target.matches("a.memory")) history.replaceState({ link: target.href }, "");
});
addEventListener("pageshow", () => {
  listed().find((a) => a.href === history.state?.link)?.focus({ preventScroll: true });
});

// "Show more" adds results below those on the page, which stay where they are.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("#more");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  try {
    const { page, status } = await fetchPage(link.href);
    if (status !== 200) return location.assign(link.href);
    if (!link.isConnected) return; // Another search has replaced these results.
    const top = scrollY;
    one("main").replaceWith(one("main", page));
    scrollTo(0, top);
    shown = link.pathname + link.search;
    history.replaceState(null, "", shown);
    one(`${link.hash} a.memory`)?.focus({ preventScroll: true });
  } catch {
    warn(GONE);
  }
});

// After a rule's form, the page comes back at the same height, ready for the next suggestion.
document.addEventListener("submit", ({ target }) => {
  if (target.closest(".rules")) sessionStorage.top = one("#suggestions").getBoundingClientRect().top;
});
if (sessionStorage.top && one("#suggestions")) {
  scrollBy(0, one("#suggestions").getBoundingClientRect().top - sessionStorage.top);
}
sessionStorage.removeItem("top");

for (const button of document.querySelectorAll("[data-copy]")) {
  const label = button.textContent;
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(one(button.dataset.copy).textContent);
    button.textContent = one("#announcer").textContent = "Copied";
    setTimeout(() => (button.textContent = label), COPIED_MS);
  });
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isField = target.matches("input, textarea, select");
  const isInList = target.matches("a.memory");
  if (event.isComposing || event.altKey) return;
  if (event.ctrlKey || event.metaKey) {
    if (key === "Enter" && target.matches("textarea")) target.form.requestSubmit();
    return;
  }
  if (key === "Escape" && one(".when").open) {
    one(".when").open = false;
    one(".when summary").focus();
  } else if (key === "/" && !isField) {
    searchBox.focus();
    searchBox.select();
  } else if ((key === "j" && !isField) || (key === "ArrowDown" && (isInList || target === searchBox))) {
    step(1);
  } else if ((key === "k" || key === "ArrowUp") && isInList) {
    step(-1);
  } else {
    return;
  }
  event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  if (!target.closest(".when")) one(".when").open = false;
});

const focusDraft = () => one(":is(#correct, .reword):target textarea, .narrow textarea")?.focus();
addEventListener("hashchange", focusDraft);
focusDraft();

// The report is a page of its own, shown at its full height and without its own heading.
addEventListener("load", () => {
  const frame = one("iframe.report");
  const body = frame?.contentDocument?.body;
  if (!body) return;
  one("main > header", body)?.remove();
  one("main", body).style.paddingBlock = "1px";
  new ResizeObserver(() => (frame.style.height = `${body.offsetHeight + 1}px`)).observe(body);
});

// Follows work that goes on in the background: a purge, or the folding of the past.
async function poll() {
  const [banner, progress] = [one("[data-poll]"), one("progress")];
  if (!banner && !progress) return;
  try {
    const { page, status } = await fetchPage(progress ? location.href : banner.dataset.poll);
    if (progress && status !== 202) return location.reload();
    if (progress) progress.replaceWith(one("progress", page));
    else if (one("[data-poll]", page)) banner.replaceWith(one("[data-poll]", page));
    else if (status === 200) {
      banner.textContent = one("[data-purged]", page)?.textContent ?? "The purge is finished.";
      delete banner.dataset.poll;
    }
    setTimeout(poll, POLL_MS);
  } catch {
    warn(GONE);
  }
}
setTimeout(poll, POLL_MS / 4);
