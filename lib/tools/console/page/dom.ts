export type Child = Node | string | false | undefined | readonly Child[];

type Tags = HTMLElementTagNameMap;

const nodesOf = (child: Child): (Node | string)[] => {
  if (!child) return [];
  return typeof child === 'string' || child instanceof Node ? [child] : child.flatMap(nodesOf);
};

export const fill = (parent: Element, ...children: Child[]): void => parent.replaceChildren(...nodesOf(children));

/** Makes an element, named as `tag.class.class`. Strings become text, so a message's markup is never parsed. */
export const element = <Tag extends keyof Tags>(
  selector: Tag | `${Tag}.${string}`,
  properties: Partial<Tags[NoInfer<Tag>]>,
  ...children: Child[]
): Tags[Tag] => {
  const [tag, ...classes] = selector.split('.');
  const made = Object.assign(document.createElement(tag as Tag), properties);
  made.classList.add(...classes.filter(Boolean));
  fill(made, children);
  return made;
};

export const tag = <Tag extends keyof Tags>(selector: Tag | `${Tag}.${string}`, ...children: Child[]): Tags[Tag] =>
  element<Tag>(selector, {}, children);
