// What a merge means for the demographics of the patient who remains.
import { isSameJson, type JsonObject } from '../fhir/json.ts';
import type { Resource } from '../fhir/resource.ts';
import { clear } from './clear.ts';
import { elementOf, elementsOf, withoutElements } from './elements.ts';
import { merge } from './merge.ts';
import { isAfter, type Statement } from './statement.ts';

/** These describe the record, and not the person. */
const OF_THE_RECORD = ['identifier', 'link', 'active', 'meta'];
/** These say who the person is, so a message under a retired number gives them only where the survivor has none. */
const IDENTIFYING = ['name', 'birthDate'];

/**
 * What is new in a statement under a retired number. A sender that has not heard of the merge goes on repeating what the
 * retired record had. `retired` and `own` are the statements about that record, and those under the survivor's numbers.
 */
export const withoutRepeats = (
  statement: Statement,
  retired: readonly Statement[],
  own: readonly Statement[],
): Statement => {
  const { resource, cleared } = statement;
  if (!resource) return statement;
  const known = own.flatMap((each) => elementsOf(each.resource ?? {}));
  const repeated = Object.keys(resource).filter(
    (name) => name !== 'resourceType' && retired.some((each) => isSameJson(each.resource?.[name], resource[name])),
  );
  const unsaid = [
    ...repeated.map(elementOf).filter((element) => !OF_THE_RECORD.includes(element)),
    ...[...IDENTIFYING, ...(resource.gender === 'unknown' ? ['gender'] : [])].filter((each) => known.includes(each)),
  ];
  return {
    ...statement,
    resource: withoutElements(resource, unsaid),
    cleared: cleared?.filter(
      (path) => !IDENTIFYING.includes(path) && !retired.some((each) => each.cleared?.includes(path)),
    ),
  };
};

const tellsOfDeath = ({ deceasedBoolean, deceasedDateTime }: Resource): boolean =>
  Boolean(deceasedBoolean || deceasedDateTime);

/** The survivor, without a PID-30 `N` that is older than the news of their death under the retired number. */
export const withoutDenialOfDeath = (
  survivor: Resource,
  own: readonly Statement[],
  retired: readonly Statement[],
): Resource => {
  const denial =
    survivor.deceasedBoolean === false && own.findLast(({ resource }) => resource?.deceasedBoolean === false);
  const isOutdated =
    denial && retired.some((each) => each.resource && tellsOfDeath(each.resource) && isAfter(each, denial));
  return isOutdated ? withoutElements(survivor, ['deceased[x]']) : survivor;
};

/** The survivor, with what only the retired record has. What one of the survivor's `statements` emptied stays empty. */
export const withInherited = (survivor: Resource, retired: Resource, statements: readonly Statement[]): Resource => {
  const left = statements.flatMap(({ cleared }) => cleared ?? []).reduce<JsonObject>(clear, retired);
  // PID-30 `Y` alone leaves the time of death to be told.
  const lacksTime = survivor.deceasedBoolean === true && left.deceasedDateTime;
  const said = elementsOf(survivor).filter((element) => !lacksTime || element !== 'deceased[x]');
  return merge(survivor, withoutElements(left, [...OF_THE_RECORD, 'id', ...said])) as Resource;
};
