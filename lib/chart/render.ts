// Works out the resources of one section from its statements.
import { DERIVED_SYSTEM } from '../convert/identity.ts';
import { claimsUsCore, withClaim } from '../convert/us-core/judge.ts';
import { isSameJson } from '../fhir/json.ts';
import { formatReference, identifiersOf, type Resource } from '../fhir/resource.ts';
import { reviseAllergies } from './allergies.ts';
import { withAddenda } from './documents.ts';
import { PATIENT_SECTION } from './filing.ts';
import { fold } from './fold.ts';
import type { Thing } from './grouping.ts';
import { isWithdrawal } from './likeness.ts';
import { endingDropped } from './lists.ts';
import { isOrder } from './numbers.ts';
import { renderOrder } from './order-state.ts';
import { joinedReadings, type Rendered, withKnownTargets, withProfile } from './profile.ts';
import { mayBeReplaced, renderReplaced, successorsDiagnoses } from './replaced.ts';
import { asStated, type Ending, listedResults, outrankedIn, withdrawalOf } from './report-state.ts';
import { isReport, resultsAmong } from './reports.ts';
import { type Held, isReceiptKey, referenceOfHeld, type Section } from './section.ts';
import { type History, inOrder, type Message, referenceOf, type Statement } from './statement.ts';
import { isLeftBehind, replacedLines } from './texts.ts';
import { identityOf, isOfPatient, type View } from './view.ts';
import { isDuplicate, withdrawn } from './withdraw.ts';

/** A resource that is not what it was. */
export interface Change {
  readonly section: string;
  /** Unset where it is new. */
  readonly before: Resource | undefined;
  readonly held: Held;
  /** No message has been the authority for it. */
  readonly isMention: boolean;
  /** The newest message that it comes from. */
  readonly latest: Message | undefined;
}

const withIdentity = (resource: Resource, thing: Thing): Resource => {
  const value = identityOf(thing);
  const identifiers = identifiersOf(resource);
  if (identifiers.every((each) => each.system !== DERIVED_SYSTEM || each.value === value)) return resource;
  return {
    ...resource,
    identifier: identifiers.map((each) => (each.system === DERIVED_SYSTEM ? { ...each, value } : each)),
  };
};

const withResults = (report: Resource, history: readonly Statement[], gone: ReadonlySet<unknown>): Resource => {
  const { result: _, ...rest } = report;
  const result = listedResults(history, (reference) => gone.has(reference));
  return result.length ? { ...report, result } : rest;
};

const renderThings = (key: string, { statements }: Section, view: View): Rendered[] => {
  const things = view.thingsIn(key).all;
  const resolved = (history: readonly Statement[]) =>
    history.map((each) => view.resolve(withKnownTargets(each, key, view), key));
  const places = new Map(statements.map(({ message }, place) => [message.id, place]));
  const placeOf = ({ message }: Statement) => places.get(message.id) ?? 0;
  const lines = new Map<History, Ending>();
  for (const [parent, children] of Map.groupBy(things, (thing) => thing.parent)) {
    const histories = parent ? children.map(({ history }) => history) : [];
    const said = histories.flat().sort((a, b) => placeOf(a) - placeOf(b));
    for (const [history, ending] of replacedLines(histories, said)) lines.set(history, ending);
  }

  const resultsOf = resultsAmong(statements);
  const outranked = new Map(
    things.filter(({ history }) => isReport(history[0])).map((each) => [each, outrankedIn(each.history, resultsOf)]),
  );
  const countingIn = (report: Thing, history: readonly Statement[]) =>
    history.filter(({ message }) => !outranked.get(report)?.has(message.id));

  const resources = new Map<Thing, Resource | undefined>();
  /** Results that have left their report. */
  const gone = new Set<unknown>();
  const renderChild = (thing: Thing, parent: Thing): Resource | undefined => {
    const { history } = thing;
    const isResult = thing.type === 'Observation';
    const endings = [lines.get(history), isResult ? withdrawalOf(parent.history) : undefined].filter(
      (each) => each !== undefined,
    );
    const [ending] = endings.sort((a, b) => placeOf(b.by) - placeOf(a.by));
    const counting = countingIn(parent, history);
    const since = ending ? counting.filter((each) => placeOf(each) > placeOf(ending.by)) : history;
    const resource = fold(resolved([since, counting].find(({ length }) => length) ?? history));
    const isReplaced = !since.length && ending === lines.get(history);
    const isPast = resource && isResult && isLeftBehind(history, resource, parent.history);
    if (!resource || isReplaced || isPast) gone.add(referenceOf(thing));
    if (!resource || isWithdrawal(resource.status)) return resource;
    if (!since.length || isPast) return { ...resource, status: since.length ? 'cancelled' : ending?.status };
    // An attachment is its result's value.
    const isOfWithdrawn = parent.type === 'Observation' && isWithdrawal(resources.get(parent)?.status);
    return isOfWithdrawn ? { ...resource, status: 'entered-in-error' } : resource;
  };
  const successors = successorsDiagnoses(key, view);
  const listed = successors.length ? inOrder([...statements, ...successors]) : statements;
  const endIfDropped = endingDropped(listed, view.ownership.patients.people);
  for (const thing of things) {
    const { history, parent } = thing;
    if (parent) resources.set(thing, renderChild(thing, parent));
    else if (isOrder(history[0])) resources.set(thing, renderOrder(resolved(history)));
    else if (outranked.has(thing)) resources.set(thing, fold(resolved(countingIn(thing, history)).map(asStated)));
    else if (mayBeReplaced(thing, key, view)) resources.set(thing, renderReplaced(thing, key, view));
    else resources.set(thing, endIfDropped(fold(withAddenda(resolved(history))), history));
  }

  const allergies = things.filter(
    (each) => each.type === 'AllergyIntolerance' && !each.history[0].isForeign && resources.get(each),
  );
  for (const ofPatient of Map.groupBy(allergies, ({ history }) => view.ownerOf(history[0], key)).values()) {
    const revised = reviseAllergies(
      new Map(ofPatient.map((each) => [each.history, resources.get(each) as Resource])),
      statements,
      view.ownership.patients.people,
    );
    for (const thing of ofPatient) resources.set(thing, revised.get(thing.history));
  }
  const readings = view.readingsIn(key);
  for (const reading of readings.values())
    if (reading.every((half) => !half || gone.has(referenceOf(half.thing))))
      gone.add(`Observation/${view.shownAs(reading[0].thing)}`);
  const joined = joinedReadings(readings, resources);
  // A FHIR server may have given the chart a joined reading, which its halves now replace.
  const joinedIds = new Set(joined.map(({ id }) => id));
  const rendered = things
    .filter((thing) => !readings.has(thing) && !joinedIds.has(thing.id))
    .map((thing) => {
      const { type, history } = thing;
      let resource = resources.get(thing);
      if (resource && type === 'DiagnosticReport' && !history[0].isForeign)
        resource = withResults(resource, resolved(history), gone);
      return { ...thing, resource: resource && withIdentity(resource, thing) };
    });
  return [...rendered, ...joined];
};

const renderPatients = (view: View): Rendered[] => {
  const { patients } = view.ownership;
  return [...patients.histories].map(([record, history]) => ({
    type: 'Patient',
    id: patients.idOf(record),
    resource: patients.render(record, (statement) => view.resolve(statement, PATIENT_SECTION)),
    history: [...history, ...patients.describing(record)],
  }));
};

const withId = (resource: Resource, id: string): Held['resource'] =>
  resource.id === id ? (resource as Held['resource']) : Object.assign({ resourceType: '', id }, resource, { id });

export interface Rendering {
  readonly section: Section;
  readonly changes: readonly Change[];
  /** The sections that refer to an order whose id has changed. */
  readonly outdated: readonly string[];
}

export const render = (key: string, section: Section, view: View): Rendering => {
  const { patients } = view.ownership;
  const things = view.thingsIn(key);
  const idOf = (statement: Statement) => {
    const record = isOfPatient(statement) ? patients.people.recordOf(statement.id) : undefined;
    return record ? patients.idOf(record) : things.of(statement)?.id;
  };
  const known = new Map(section.resources.map((held) => [referenceOfHeld(held), held]));
  const resources = new Map(known);
  const changes: Change[] = [];
  const hold = (next: Held, history?: readonly Statement[]) => {
    const reference = referenceOfHeld(next);
    const old = known.get(reference);
    const latest = history?.findLast(({ intent }) => intent !== 'mention')?.message;
    const isSame = old?.version && old.isDeleted === next.isDeleted && isSameJson(old.resource, next.resource);
    if (isSame && !(old.isWithheld && latest)) return;
    const held = { ...old, isWithdrawn: undefined, isDeleted: undefined, isWithheld: undefined, ...next };
    resources.set(reference, held);
    const before = old?.version && !old.isDeleted ? old.resource : undefined;
    changes.push({ section: key, before, held, isMention: history !== undefined && !latest, latest });
  };

  const rendered = [...(key === PATIENT_SECTION ? renderPatients(view) : []), ...renderThings(key, section, view)];
  const unspoken = new Map(known);
  for (const { type: resourceType, id, resource, history } of rendered) {
    const reference = formatReference({ resourceType, id });
    unspoken.delete(reference);
    if (resource) hold({ resource: withId(withProfile(resource, history), id) }, history);
    else hold({ resource: known.get(reference)?.resource ?? { resourceType, id }, isDeleted: true }, history);
  }

  for (const [reference, { resource, isWithdrawn, isDeleted }] of unspoken) {
    if (isDeleted || isReceiptKey(key)) continue;
    const own = section.statements.find(({ type, resourceId }) => `${type}/${resourceId}` === reference);
    const thing = own && things.of(own);
    const originalId = thing ? view.shownAs(thing) : own && idOf(own);
    const original = originalId && `${resource.resourceType}/${originalId}`;
    const marked = isWithdrawn || isDuplicate(resource) ? resource : withdrawn(resource, original);
    const ended = marked && claimsUsCore(marked) ? withClaim(marked) : marked;
    // Even what is withdrawn must not be left with a patient who is gone.
    const said =
      ended &&
      view.resolve(
        { type: '', id: '', intent: 'update', message: { id: '', arrival: [0, 0, 0] }, resource: ended },
        key,
      );
    hold(
      said?.resource
        ? { resource: said.resource as Held['resource'], isWithdrawn: true }
        : { resource, isDeleted: true },
    );
  }

  // What is said under a visit's old number shows in the visit that took its place.
  const { replacedSections } = view.ownership;
  const outdated = replacedSections.includes(key) ? replacedSections : [];
  const statements = section.statements.map((statement) => {
    const resourceId = statement.intent === 'move' ? undefined : idOf(statement);
    if (resourceId === statement.resourceId) return statement;
    if (statement.resourceId) outdated.push(...(statement.referredFrom ?? []));
    return { ...statement, resourceId };
  });
  const isSame = !changes.length && statements.every((each, index) => each === section.statements[index]);
  return {
    section: isSame ? section : { ...section, statements, resources: [...resources.values()] },
    changes,
    outdated,
  };
};
