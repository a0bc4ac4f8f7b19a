// What an event means for a visit depends on what came before it, which its message cannot know.
import type { EncounterLocation, Period } from 'fhir/r4.d.ts';
import type { Resource } from '../fhir/resource.ts';
import { withoutElements } from './elements.ts';
import { bedIn, isSamePlace, placesOf } from './places.ts';
import { isUpdate, type Statement, statedStatus } from './statement.ts';

/** Where a visit stands after the statements so far. */
interface Course {
  /** Unset until a message with authority states it. */
  status?: unknown;
  period?: Period | undefined;
  /** The last bed, also after the discharge. */
  bed?: EncounterLocation | undefined;
}

const UNDER_WAY = new Set<unknown>(['arrived', 'triaged', 'in-progress', 'onleave']);
const TRANSFERS = new Set<unknown>(['A02', 'A06', 'A07', 'A17']);
const DISCHARGE = ['period.end', 'hospitalization.dischargeDisposition', 'hospitalization.destination'];

const withPlaces = (visit: Resource, location: readonly EncounterLocation[]): Resource =>
  location.length ? { ...visit, location } : withoutElements(visit, ['location']);

const isReadmission = ({ period }: Resource, { period: last }: Course): boolean => {
  const start = Date.parse(`${(period as Period | undefined)?.start}`);
  const [began, ended] = [Date.parse(`${last?.start}`), Date.parse(`${last?.end}`)];
  return start !== began && start >= (Number.isNaN(ended) ? began : ended);
};

/** Whether the event is one that the visit is already past, such as an admission that is sent again after the discharge. */
const isPast = (statement: Statement, visit: Resource, course: Course): boolean => {
  const status = statedStatus(statement);
  if (UNDER_WAY.has(course.status)) return status === 'planned';
  const opens = status === 'planned' || UNDER_WAY.has(status);
  return course.status === 'finished' && opens && statement.message.trigger !== 'A13' && !isReadmission(visit, course);
};

/** `next` is the next statement that states a status. */
const inCourse = (statement: Statement, visit: Resource, course: Course, next: Statement | undefined): Statement => {
  const { bed } = course;
  const [status, places, named] = [statedStatus(statement), placesOf(visit), bedIn(visit)];
  if (isPast(statement, visit, course)) {
    const others = places.filter((place) => !bed || !isSamePlace(place, bed));
    const resource = withPlaces({ ...withoutElements(visit, ['period']), status: course.status }, others);
    return { ...statement, resource, assumed: [...(statement.assumed ?? []), 'class'] };
  }
  if (status === undefined) {
    // Senders often update the bed just before they tell of the transfer. That update corrects nothing.
    const goal = TRANSFERS.has(next?.message.trigger) ? bedIn(next?.resource) : undefined;
    const hasMoved = bed && named && goal && isSamePlace(named, goal) && !places.some((each) => isSamePlace(each, bed));
    return hasMoved
      ? { ...statement, resource: withPlaces(visit, [...places, { ...bed, status: 'completed' }]) }
      : statement;
  }
  if (!UNDER_WAY.has(status) && !(status === 'planned' && course.status === 'finished')) return statement;
  const isBack = statement.message.trigger === 'A13' && bed && !named;
  const resource = isBack
    ? withPlaces(visit, [{ ...bed, status: 'active' }, ...places.filter((place) => !isSamePlace(place, bed))])
    : visit;
  const outdated = course.status === 'finished' ? DISCHARGE : ['period.end'];
  return { ...statement, resource, cleared: [...(statement.cleared ?? []), ...outdated] };
};

const advance = (course: Course, statement: Statement, visit: Resource): void => {
  const [status, places, { bed }] = [statedStatus(statement), placesOf(visit), course];
  // A discharge names its bed first, and as completed.
  const isLeaving = status === 'finished' && course.status !== 'finished';
  const left = isLeaving && !places.some((place) => bed && isSamePlace(place, bed)) ? places[0] : undefined;
  course.bed = bedIn(visit) ?? (left?.status === 'completed' ? left : bed);
  const end = statement.cleared?.includes('period.end') ? undefined : course.period?.end;
  course.period = { start: course.period?.start, end, ...(visit.period as Period | undefined) };
  course.status = status ?? course.status;
};

/** A visit's statements, each amended to what it means at its place among them. */
export const followCourse = (statements: readonly Statement[]): Statement[] => {
  const course: Course = {};
  const stating = statements.filter((each) => isUpdate(each) && statedStatus(each)).values();
  let next = stating.next().value;
  return statements.map((statement) => {
    if (statement === next) next = stating.next().value;
    const { resource, isForeign, isAdopted } = statement;
    if (!resource || !isUpdate(statement)) return statement;
    const amended = isForeign || isAdopted ? statement : inCourse(statement, resource, course, next);
    advance(course, amended, amended.resource as Resource);
    return amended;
  });
};
