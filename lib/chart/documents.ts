// An addendum that comes under its document's own number adds to the content, where any other message replaces it.
import type { DocumentReferenceContent as Content } from 'fhir/r4.d.ts';
import { isSameJson, objectsIn } from '../fhir/json.ts';
import { isProvisional, isSettled } from './fold.ts';
import type { Statement } from './statement.ts';
import { repeatedIn } from './texts.ts';

/** One with a number of its own names its parent, and is a document like any other. */
export const isAddendum = ({ type, message, resource, isAdopted }: Statement): boolean =>
  type === 'DocumentReference' &&
  (message.trigger === 'T05' || message.trigger === 'T06') &&
  resource?.masterIdentifier !== undefined &&
  !resource.relatesTo &&
  !isAdopted;

const textIn = ({ attachment: { contentType, data } }: Content): string | undefined =>
  data && contentType?.startsWith('text/plain') ? Buffer.from(data, 'base64').toString() : undefined;

const isWithin = (part: Content, content: readonly Content[]): boolean =>
  content.some((each) => {
    const [whole, text] = [textIn(each), textIn(part)];
    return whole && text ? repeatedIn(whole)(text) : isSameJson(each, part);
  });

const appended = (content: readonly Content[], more: readonly Content[]): Content[] => {
  const added = more.filter((each) => !isWithin(each, content));
  return [...content.filter((each) => !isWithin(each, added)), ...added];
};

/** The statements about a document, each with the whole content that the document has after it. */
export const withAddenda = (history: readonly Statement[]): readonly Statement[] => {
  if (!history.some(isAddendum)) return history;
  let content: Content[] = [];
  /** The newest addendum, while a document that is final already waits for its signature. */
  let draft: Content[] = [];
  let hasAddendum = false;
  let isSigned = false;
  return history.map((statement) => {
    const { resource, assumed = [], message, intent } = statement;
    if (!resource || intent === 'mention') return statement;
    const given = assumed.includes('content') ? [] : objectsIn(resource.content as Content[]);
    // A change of status that follows an addendum may bring that alone again.
    const adds = isAddendum(statement) || (hasAddendum && message.trigger === 'T04');
    hasAddendum ||= adds;
    if (isSigned && isProvisional(resource.docStatus) && content.length) {
      if (adds && given.length) draft = given;
      return statement;
    }
    isSigned ||= isSettled(resource.docStatus);
    if (given.length) content = adds ? appended(content, given) : given;
    else if (isSettled(resource.docStatus)) content = appended(content, draft);
    if (given.length || isSettled(resource.docStatus)) draft = [];
    if (!content.length) return statement;
    return { ...statement, resource: { ...resource, content }, assumed: assumed.filter((each) => each !== 'content') };
  });
};
