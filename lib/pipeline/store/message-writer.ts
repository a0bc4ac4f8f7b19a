// Takes one message into the charts, part by part.
import { type Objection, type Revision, sectionsFor } from '../../chart/chart.ts';
import { type Part, type Ties, tieOf } from '../../chart/parts.ts';
import type { Conflict } from '../../chart/people.ts';
import type { Filed } from '../../chart/read.ts';
import { withReferences } from '../../chart/references.ts';
import { type Placed, type Receipt, receiptKey, referenceOfHeld } from '../../chart/section.ts';
import { referenceOf } from '../../chart/statement.ts';
import { mapPooled } from '../../core/concurrency.ts';
import { PermanentError } from '../../core/errors.ts';
import { isSameJson } from '../../fhir/json.ts';
import { patientKeyOf } from '../../fhir/patient-key.ts';
import { toEvent } from './events.ts';
import type { Job } from './job.ts';
import type { LockedGroup } from './locked-group.ts';
import type { Outcome, Place, Placement } from './place.ts';
import type { Session } from './session.ts';
import { chooseNews } from './telling.ts';

export interface WriterServices {
  readonly place: Place;
  /** A release without charts has run here, so subscribers hold resources that the charts do not know. */
  readonly followsRelease: boolean;
  readonly withholdsMentions: boolean;
  idOf(name: string): string;
  /** Runs `work` in a session of its own. */
  inSession<Result>(work: (session: Session) => Promise<Result>): Promise<Result>;
  noteConflicts(conflicts: ReadonlyMap<string, Conflict | undefined>): Promise<void>;
  /** The doctors, wards and the like that this batch is storing or has stored, each with its reference. */
  readonly mentioned: Map<string, Promise<string | undefined>>;
}

export interface Stored {
  /** For the audit topic: the versions that were passed on, and what was set aside and why. */
  readonly note: { resources: string[]; kept?: Record<string, Objection>; identityConflicts?: number };
  isLate: boolean;
}

/** Which of a message's parts about patients this is. */
interface Turn {
  readonly index: number;
  readonly count: number;
  readonly upcoming: readonly string[];
}

const STANDALONE_AT_ONCE = 16;

export class MessageWriter {
  readonly #services: WriterServices;
  readonly #job: Job;
  readonly #placement: Placement;
  /** What references are to say that lead out of the part at hand, where that is not what the bundle says. */
  readonly #targets = new Map<string, string>();
  readonly #stored: Stored = { note: { resources: [] }, isLate: false };

  constructor(services: WriterServices, job: Job, placement: Placement) {
    this.#services = services;
    this.#job = job;
    this.#placement = placement;
  }

  /** `upcoming` are sections that the session's next messages will need, to be read with this one's. */
  async write(session: Session, upcoming: readonly string[]): Promise<Stored> {
    await this.#writeStandalone(session);
    const { ofPatients, notices, message } = this.#job;
    const alone: Part = { filed: [], ties: { required: [receiptKey(message.id, 0)], optional: [] } };
    const count = Math.max(ofPatients.length, notices.length ? 1 : 0);
    let refusal: PermanentError | undefined;
    // A mended configuration can give a message fewer parts, and what the others said is then taken back.
    for (let index = 0, earlier = 0; index < Math.max(count, earlier); index++) {
      try {
        const receipt = await this.#writePart(session, ofPatients[index] ?? alone, { index, count, upcoming });
        earlier = Math.max(earlier, receipt?.parts ?? 0);
      } catch (error) {
        // What is refused for one patient must not keep back the results of the next.
        if (!(error instanceof PermanentError)) throw error;
        refusal ??= error;
      }
    }
    if (refusal) throw refusal;
    return this.#stored;
  }

  async #writeStandalone(session: Session): Promise<void> {
    const { mentioned, inSession } = this.#services;
    const isMention = ({ filed }: Part) => filed.every(({ said }) => said.intent === 'mention' && !said.isForeign);
    const unknown = this.#job.standalone.filter((part) => {
      const known = part.filed[0]?.said.intent === 'mention' && this.#placement.referenceOf(part);
      if (known) this.#retarget(part.ties.required[0] as string, known);
      return !known;
    });
    // An appointment whose message names no patient may be in the very group that the session holds.
    if (!unknown.every(isMention)) await session.leave();
    const writing = new Map<string, Promise<unknown>>();
    await mapPooled(unknown, STANDALONE_AT_ONCE, async (part) => {
      const [tie = ''] = part.ties.required;
      const write = async () => {
        await Promise.all(part.filed.flatMap(({ node }) => [...node.targets].map((each) => writing.get(tieOf(each)))));
        await inSession((own) => this.#writePart(own, part));
        return this.#targets.get(tie);
      };
      const written = (isMention(part) && mentioned.get(tie)) || write();
      if (isMention(part)) mentioned.set(tie, written);
      writing.set(tie, written);
      const target = await written.catch((error) => {
        mentioned.delete(tie);
        throw error;
      });
      if (target) this.#retarget(tie, target);
    });
  }

  #retarget(reference: string, target: string): void {
    if (reference !== target) this.#targets.set(reference, target);
  }

  #placed({ section, said }: Placed): Placed {
    if (!this.#targets.size) return { section, said };
    const resource = withReferences(said.resource, (each) => {
      const reference = this.#targets.get(each.reference);
      return reference ? { ...each, reference } : each;
    });
    return { section, said: { ...said, resource } };
  }

  /** Gives the receipt that the part had before. A doctor or a ward has no turn, and no receipt. */
  async #writePart(session: Session, part: Part, turn?: Turn): Promise<Receipt | undefined> {
    const { idOf, place } = this.#services;
    const inTable = ({ required, optional }: Ties) => ({ required: required.map(idOf), optional: optional.map(idOf) });
    const ties = inTable(part.ties);
    let { group, untied } = await session.enter(ties);
    const enter = async (more?: Ties) => {
      ties.required.push(...(more?.required ?? []));
      ties.optional.push(...(more?.optional ?? []));
      if (more) ({ group, untied } = await session.enter(ties));
      return group.chart;
    };
    const key = turn && receiptKey(this.#job.message.id, turn.index);
    const load = () =>
      group.chart.sections.load([...sectionsFor(part.filed), ...(key ? [key] : []), ...(turn?.upcoming ?? [])]);
    await load();
    const receipt = key ? group.chart.sections.get(key).receipt : undefined;
    if (this.#job.converted < (receipt?.reprocessed ?? 0)) return receipt;
    if (receipt && receipt.group !== group.id) await enter({ required: [receipt.group], optional: [] });

    try {
      const own = this.#withoutUntied(part, untied);
      await this.#placement.adopt(own, (more) => enter(more && inTable(more)));
      await load();
      await this.#apply(group, own, turn, receipt);
      return receipt;
    } catch (error) {
      // What a server has refused must not stay in the chart.
      if (place.isRemote) group.forget();
      throw error;
    }
  }

  /** A visit that is in another group's charts stays there, and is only referred to. */
  #withoutUntied(part: Part, untied: ReadonlySet<string>): Part {
    const isOwn = ({ node }: Filed) => node.type === 'Patient' || !untied.has(this.#services.idOf(tieOf(node)));
    for (const each of part.filed.filter((filed) => !isOwn(filed))) {
      const { reference } = each.node;
      this.#retarget(reference, this.#placement.referenceOf({ ...part, filed: [each] }) ?? reference);
    }
    return { ...part, filed: part.filed.filter(isOwn) };
  }

  /** The MessageHeader and the Provenance, which are kept in the receipt of the message's last part. */
  #noticesBeside(placed: readonly Placed[], key: string): Placed[] {
    const sections = new Set(placed.map(({ section }) => section));
    return this.#job.notices.map(({ said }) => {
      const links = Object.fromEntries(Object.entries(said.links ?? {}).filter(([, section]) => sections.has(section)));
      return this.#placed({ section: key, said: { ...said, links, visit: undefined, account: undefined } });
    });
  }

  async #apply(group: LockedGroup, { filed }: Part, turn: Turn | undefined, receipt: Receipt | undefined) {
    const { place, followsRelease } = this.#services;
    const { message, reprocess, converted } = this.#job;
    const key = turn && receiptKey(message.id, turn.index);
    const placed = filed.map((each) => this.#placed(each));
    if (key && turn.index === turn.count - 1) placed.push(...this.#noticesBeside(placed, key));
    const arrival = receipt?.arrival ?? message.arrival;
    // Two parts can meet in one section, and neither must take the other's statements for its own earlier ones.
    const id = turn?.index ? `${message.id}+${turn.index}` : message.id;
    const isFirst = reprocess !== undefined && !receipt;
    const wasSent = isFirst && followsRelease && !place.isRemote;
    const isFill = (isFirst && reprocess === 'quiet') || undefined;
    const revision = await group.chart.apply(
      placed,
      { ...message, id, arrival, isFill },
      { earlier: receipt?.sections, wasSent },
    );
    await this.#tell(group, { ...revision, isRepeat: receipt !== undefined }, isFill);
    await this.#note(revision, receipt);
    if (key) {
      const reprocessed = reprocess === undefined ? receipt?.reprocessed : converted;
      const next: Receipt = { arrival, group: group.id, sections: revision.sections, parts: turn.count, reprocessed };
      const { sections } = group.chart;
      if (!isSameJson(next, receipt)) sections.set(key, { ...sections.get(key), receipt: next });
    }
    if (place.isRemote) await group.commit();
    if (group.chart.needsSweep) await group.sweep((changes) => this.#tell(group, { changes, named: [] }, isFill));
  }

  async #tell(group: LockedGroup, outcome: Outcome, isFill = false) {
    const { key, cause, isSilent } = this.#job;
    const { withholdsMentions } = this.#services;
    const written = await this.#placement.write(outcome, group.chart);
    for (const { held } of written)
      held.key ??= Buffer.from(key ?? patientKeyOf(held.resource, held.resource)).toString('base64');
    // Even a silent merge must not leave subscribers with something under the wrong patient.
    const tellable = isSilent ? written.filter(({ held }) => held.told && !outcome.named.length) : written;
    const told = chooseNews(tellable, group.chart, { isFill, withholdsMentions });
    group.tell(told.map((each) => toEvent(each, cause, group.addressOf)));
    for (const { held } of told) this.#stored.note.resources.push(`${referenceOfHeld(held)}/_history/${held.version}`);
  }

  async #note({ named, conflicts }: Revision, receipt: Receipt | undefined): Promise<void> {
    const { note } = this.#stored;
    for (const { said, held, objection } of named) {
      this.#retarget(referenceOf(said), referenceOfHeld(held));
      if (objection) note.kept = Object.assign(note.kept ?? {}, { [referenceOfHeld(held)]: objection });
      this.#stored.isLate ||= objection !== undefined && !receipt;
    }
    const arisen = [...conflicts.values()].filter(Boolean).length;
    if (arisen) note.identityConflicts = (note.identityConflicts ?? 0) + arisen;
    if (conflicts.size) await this.#services.noteConflicts(conflicts);
  }
}
