// Building and updating the page. Strings only ever become text nodes and attribute values.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | Leaf[][]} Child */

/** @type {(children: Child[]) => Node[]} */
const nodes = (children) => children.flat(2)
  .filter((child) => child || child === 0)
  .map((child) => (child instanceof Node ? child : document.createTextNode(String(child))));

/**
 * @param {string} selector a tag and its classes, such as "span.badge.open"
 * @param {Record<string, string | number | boolean | null | undefined>} attributes
 * @param {Child[]} children
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ').trim();
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined) continue;
    // The page's policy forbids the style attribute, but not the style object.
    if (name === 'style') element.style.cssText = String(value);
    else if (value !== false || name.startsWith('aria-')) element.setAttribute(name, String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @type {(old: HTMLElement, fresh: HTMLElement) => void} */
function copyAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === 'style') old.style.cssText = value;
    else old.setAttribute(name, value);
  }
}

/**
 * Makes `parent` hold `children`, changing only what differs, so that live updates keep the focus,
 * the scroll position and selected text.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function show(parent, ...children) {
  const wanted = nodes(children);
  const present = [...parent.childNodes];
  wanted.forEach((fresh, i) => {
    const old = present[i];
    if (!old) parent.append(fresh);
    else if (old.nodeName !== fresh.nodeName) old.replaceWith(fresh);
    else if (old instanceof HTMLElement && fresh instanceof HTMLElement) {
      copyAttributes(old, fresh);
      show(old, [...fresh.childNodes]);
    } else if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  });
  for (const extra of present.slice(wanted.length)) extra.remove();
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * Handles clicks on whatever has the attribute data-NAME, now or later.
 * @type {(name: string, handle: (value: string) => void) => void}
 */
export function onClick(name, handle) {
  document.addEventListener('click', ({ target }) => {
    const element = target instanceof Element ? target.closest(`[data-${name}]`) : null;
    if (element) handle(element.getAttribute(`data-${name}`) ?? '');
  });
}

/** @type {(heading: string, text: string) => HTMLElement} */
export const emptyState = (heading, text) =>
  h('div.empty', {}, h('strong', {}, heading), h('p', {}, text));

/** @param {{name?: ?string, function?: ?string, location?: ?string}} work */
export const workName = (work) => [
  h('code', { title: work.function }, work.name ?? work.function),
  work.location && h('span.faint', {}, ` ${work.location}`),
];
