// Additions to text.js, whose `element` makes every node. Nothing here or there parses markup.

/** @param {!Object<string, (string|number|boolean|undefined)>} attributes False leaves one out. */
export function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if ((value ?? false) !== false) node.setAttribute(name, value === true ? '' : value);
  }
  return node;
}

export function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  made.append(...children);
  return withAttributes(made, attributes);
}

/**
 * Like replaceChildren, but keeps the nodes that are there, so that a refresh takes away neither
 * the focus, a scroll position nor a click in progress. Handlers must be `onclick` or `onchange`.
 * @param {...(Node|string)} children
 */
export function patch(holder, ...children) {
  const wanted = children.map((child) => child instanceof Node ? child : new Text(child));
  while (holder.childNodes.length > wanted.length) holder.lastChild.remove();
  wanted.forEach((node, i) => {
    const present = holder.childNodes[i];
    if (!present) {
      holder.append(node);
    } else if (present.nodeName !== node.nodeName) {
      present.replaceWith(node);
    } else if (node instanceof Text) {
      if (present.data !== node.data) present.data = node.data;
    } else {
      patchElement(present, node);
    }
  });
}

function patchElement(present, wanted) {
  for (const name of present.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) present.removeAttribute(name);
  }
  for (const {name, value} of wanted.attributes) {
    if (present.getAttribute(name) !== value) present.setAttribute(name, value);
  }
  const {onclick, onchange, value, checked} = wanted;
  patch(present, ...wanted.childNodes);
  Object.assign(present, {onclick, onchange});
  if (present.tagName === 'SELECT') present.value = value;
  if (present.type === 'checkbox') present.checked = checked;
}
