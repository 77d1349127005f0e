// Runs in a world of our own. It reads the page, and changes nothing but the scroll position.

const words = (text) => new Set(text.split(" "));
const VOID = words("area base br col embed hr img input link meta source track wbr");
const RAW = words("script style");
const EMPTIED = words("noscript iframe noembed noframes");
// Never shown, or hidden only until some script that was not fetched has run.
const UNMARKED = words("html body script style template link meta noscript option optgroup");
const FURNITURE = words("nav footer");
const AMOUNT = /\p{Sc}\s*\d|\d\s*\p{Sc}|\b[A-Z]{3}\s*\d+[.,]\d|\d[.,](\d\d|-)(?![\d.,])/u;

// A form's fields hide its properties by their names, so these go by the prototype.
const getter = (type, name) => {
  const { get } = Object.getOwnPropertyDescriptor(type.prototype, name);
  return (node) => get.call(node);
};
const childNodesOf = getter(Node, "childNodes");
const attributesOf = getter(Element, "attributes");
const nameOf = getter(Element, "localName");
const shadowRootOf = getter(Element, "shadowRoot");

// As they are shown: a shadow root stands in for its host's children, and fills its slots with them.
function childrenOf(element) {
  if (element instanceof HTMLTemplateElement) return element.content.childNodes;
  if (element instanceof HTMLSlotElement && element.assignedNodes().length) {
    return element.assignedNodes();
  }
  const shadow = shadowRootOf(element);
  if (!shadow) return childNodesOf(element);
  const data = [...childNodesOf(element)].filter(
    (child) => child instanceof HTMLMetaElement || child instanceof HTMLScriptElement,
  );
  return [...shadow.childNodes, ...data.filter((child) => !child.assignedSlot)];
}

// A guess, which decides only how long a page is watched and how often it may poll.
function showsPrice() {
  const texts = [];
  const pending = document.body ? [document.body] : [];
  while (pending.length) {
    const node = pending.pop();
    if (node instanceof Text) texts.push(node.data);
    else if (node instanceof Element && getComputedStyle(node).display !== "none") {
      if (EMPTIED.has(nameOf(node)) || FURNITURE.has(nameOf(node))) continue;
      for (const child of [...childrenOf(node)].reverse()) pending.push(child);
    }
  }
  return AMOUNT.test(texts.join(""));
}

// The window, or else the pane in the middle of it.
function scroller() {
  const overflows = (element) => element.scrollHeight > element.clientHeight + 100;
  const root = document.scrollingElement;
  if (root && overflows(root)) return root;
  return document
    .elementsFromPoint(innerWidth / 2, innerHeight / 2)
    .find((each) => overflows(each) && /auto|scroll/.test(getComputedStyle(each).overflowY));
}

function scrollToScreen(screen) {
  const pane = scroller();
  if (!pane) return false;
  const before = pane.scrollTop;
  pane.scrollTo({ top: screen * Math.min(innerHeight, pane.clientHeight), behavior: "instant" });
  return pane.scrollTop !== before;
}

let frame = "unasked";
function hasDrawn() {
  if (frame === "drawn") {
    frame = "unasked";
    return true;
  }
  if (frame === "unasked") {
    frame = "asked";
    requestAnimationFrame(() => (frame = "drawn"));
  }
  return false;
}

const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
const escaped = (text, pattern) => text.replace(pattern, (character) => ESCAPES[character]);

function isInvisible(element, style) {
  if (style.display === "none") return true;
  if (style.visibility === "visible") return false;
  const isVisible = (each) => getComputedStyle(each).visibility === "visible";
  return (
    isVisible(document.body ?? element) &&
    ![...Element.prototype.querySelectorAll.call(element, "*")].some(isVisible)
  );
}

// Its attributes, with what only its style or its state says.
function describe(element, name, isShown) {
  const attributes = new Map([...attributesOf(element)].map((each) => [each.name, each.value]));
  const flag = (key, isSet) => (isSet ? attributes.set(key, "") : attributes.delete(key));
  if (element instanceof HTMLOptionElement) {
    // The first option is selected for want of another, which is no choice.
    flag("selected", element.selected && (element.defaultSelected || element.index > 0));
  } else if (element instanceof HTMLInputElement) {
    flag("checked", element.checked);
    if (element.value && !["checkbox", "radio"].includes(element.type)) {
      attributes.set("value", element.value);
    }
    if (element.type === "hidden") return [attributes, false];
  } else if (name === "meta") {
    // The bytes that these described are gone.
    if (attributes.has("charset")) attributes.set("charset", "utf-8");
    if (attributes.get("http-equiv")?.toLowerCase() === "content-type") {
      attributes.set("content", "text/html; charset=utf-8");
    }
  }
  if (!isShown || name === "head" || name === "template") return [attributes, false];
  if (UNMARKED.has(name)) return [attributes, true];
  const style = getComputedStyle(element);
  const isHidden = isInvisible(element, style);
  flag("hidden", isHidden);
  if (style.textDecorationLine.includes("line-through")) {
    const own = attributes.get("style");
    attributes.set("style", `${own ? `${own};` : ""}text-decoration:line-through`);
  }
  return [attributes, !isHidden];
}

function serialise(maxNodes, maxLength) {
  let html = "<!DOCTYPE html>";
  let nodes = 0;
  const pending = [[document.documentElement, true]];
  while (pending.length && nodes <= maxNodes && html.length <= maxLength) {
    const [node, isShown] = pending.pop();
    if (typeof node === "string") {
      html += node;
    } else if (node instanceof Text) {
      nodes++;
      html += escaped(node.data, /[&<>]/g);
    } else if (node instanceof Element) {
      nodes++;
      const name = nameOf(node);
      // Its rules are for the shadow root alone, and have been applied.
      if (name === "style" && node.getRootNode() instanceof ShadowRoot) continue;
      const [attributes, showsChildren] = describe(node, name, isShown);
      html += `<${name}`;
      for (const [key, value] of attributes) html += ` ${key}="${escaped(value, /[&"]/g)}"`;
      html += ">";
      if (VOID.has(name)) continue;
      pending.push([`</${name}>`]);
      if (RAW.has(name)) {
        html += node.textContent.replace(/<\/(?=script|style)/gi, "<\\/");
      } else if (!EMPTIED.has(name)) {
        for (const child of [...childrenOf(node)].reverse()) pending.push([child, showsChildren]);
      }
    }
  }
  const isWhole = !pending.length && html.length <= maxLength;
  return [html.slice(0, maxLength).toWellFormed(), isWhole];
}
