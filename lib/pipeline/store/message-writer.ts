// Writes one message to the charts. A message has a part for each patient in it, and one for each doctor, ward or other
// resource that belongs to no patient.
import { type Objection, type Revision, sectionsFor } from '../../chart/chart.ts';
import { type Part, type Ties, tieOf } from '../../chart/parts.ts';
import type { Conflict } from '../../chart/people.ts';
import type { Filed } from '../../chart/read.ts';
import { type Placed, type Receipt, receiptKey, referenceOfHeld } from '../../chart/section.ts';
import { referenceOf } from '../../chart/statement.ts';
import { mapPooled } from '../../core/concurrency.ts';
import { PermanentError } from '../../core/errors.ts';
import { isSameJson } from '../../fhir/json.ts';
import { patientKeyOf } from '../../fhir/patient-key.ts';
import { withReferences } from '../../fhir/references.ts';
import type { Backend, BackendWriter, Outcome } from './backend.ts';
import { toEvent } from './events.ts';
import type { Job } from './job.ts';
import type { LockedGroup } from './locked-group.ts';
import { chooseVersionsToPublish } from './publishing.ts';
import type { Session } from './session.ts';

export interface WriterServices {
  readonly backend: Backend;
  /**
   * This deployment once ran release 0.1.0, which had no charts. So subscribers hold resources that the charts lack.
   */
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
  /**
   * For the audit topic: the versions that were published, and the resources that the message did not change, with why.
   */
  readonly note: { resources: string[]; kept?: Record<string, Objection>; identityConflicts?: number };
  isLate: boolean;
}

/** A part's place among those of its message that concern patients. */
interface PartSequence {
  readonly index: number;
  readonly count: number;
  readonly upcoming: readonly string[];
}

const STANDALONE_AT_ONCE = 16;

export class MessageWriter {
  readonly #services: WriterServices;
  readonly #job: Job;
  readonly #backendWriter: BackendWriter;
  /** Maps a reference in the bundle to the stored resource's reference, where the two differ. */
  readonly #targets = new Map<string, string>();
  readonly #stored: Stored = { note: { resources: [] }, isLate: false };

  constructor(services: WriterServices, job: Job, backendWriter: BackendWriter) {
    this.#services = services;
    this.#job = job;
    this.#backendWriter = backendWriter;
  }

  /** `upcoming` are sections that the session's next messages will need, to be read with this one's. */
  async write(session: Session, upcoming: readonly string[]): Promise<Stored> {
    await this.#writeStandalone(session);
    const { ofPatients, notices, message } = this.#job;
    const alone: Part = { filed: [], ties: { required: [receiptKey(message.id, 0)], optional: [] } };
    const count = Math.max(ofPatients.length, notices.length ? 1 : 0);
    let refusal: PermanentError | undefined;
    // After a change of configuration, a reprocessed message can have fewer parts than before. The loop goes on over
    // the old parts too, so that what they said is withdrawn.
    for (let index = 0, earlier = 0; index < Math.max(count, earlier); index++) {
      try {
        const receipt = await this.#writePart(session, ofPatients[index] ?? alone, { index, count, upcoming });
        earlier = Math.max(earlier, receipt?.parts ?? 0);
      } catch (error) {
        // A refusal of one patient's part must not keep the other patients' results from being stored.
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
      const known = part.filed[0]?.said.intent === 'mention' && this.#backendWriter.referenceOf(part);
      if (known) this.#retarget(part.ties.required[0] as string, known);
      return !known;
    });
    // Each of these parts is written in a session of its own. An appointment with no patient may belong to the group
    // that this session has locked, so release that first.
    if (!unknown.every(isMention)) await session.commitAndRelease();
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

  /**
   * Returns the receipt from the last time that this part was stored. A doctor or a ward has no `sequence` and no
   * receipt.
   */
  async #writePart(session: Session, part: Part, sequence?: PartSequence): Promise<Receipt | undefined> {
    const { idOf, backend } = this.#services;
    const inTable = ({ required, optional }: Ties) => ({ required: required.map(idOf), optional: optional.map(idOf) });
    const ties = inTable(part.ties);
    let { group, untied } = await session.lockGroup(ties);
    const lockGroup = async (more?: Ties) => {
      ties.required.push(...(more?.required ?? []));
      ties.optional.push(...(more?.optional ?? []));
      if (more) ({ group, untied } = await session.lockGroup(ties));
      return group.chart;
    };
    const key = sequence && receiptKey(this.#job.message.id, sequence.index);
    const load = () =>
      group.chart.sections.load([...sectionsFor(part.filed), ...(key ? [key] : []), ...(sequence?.upcoming ?? [])]);
    await load();
    const receipt = key ? group.chart.sections.get(key).receipt : undefined;
    if (this.#job.converted < (receipt?.reprocessed ?? 0)) return receipt;
    if (receipt && receipt.group !== group.id) await lockGroup({ required: [receipt.group], optional: [] });

    try {
      const own = this.#withoutUntied(part, untied);
      await this.#backendWriter.adopt(own, (more) => lockGroup(more && inTable(more)));
      await load();
      await this.#apply(group, own, sequence, receipt);
      return receipt;
    } catch (error) {
      // If the FHIR server refused the write, the chart must not keep the change either.
      if (backend.isRemote) group.discardChanges();
      throw error;
    }
  }

  /** Leaves out the visits that belong to another group. They stay there, and this part only refers to them. */
  #withoutUntied(part: Part, untied: ReadonlySet<string>): Part {
    const isOwn = ({ node }: Filed) => node.type === 'Patient' || !untied.has(this.#services.idOf(tieOf(node)));
    for (const each of part.filed.filter((filed) => !isOwn(filed))) {
      const { reference } = each.node;
      this.#retarget(reference, this.#backendWriter.referenceOf({ ...part, filed: [each] }) ?? reference);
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

  async #apply(group: LockedGroup, { filed }: Part, sequence: PartSequence | undefined, receipt: Receipt | undefined) {
    const { backend, followsRelease } = this.#services;
    const { message, reprocess, converted } = this.#job;
    const key = sequence && receiptKey(message.id, sequence.index);
    const placed = filed.map((each) => this.#placed(each));
    if (key && sequence.index === sequence.count - 1) placed.push(...this.#noticesBeside(placed, key));
    const arrival = receipt?.arrival ?? message.arrival;
    // Two parts of one message can write to the same section. Each has its own id, or the second would be taken for a
    // repeat of the first and replace its statements.
    const id = sequence?.index ? `${message.id}+${sequence.index}` : message.id;
    const isFirst = reprocess !== undefined && !receipt;
    const wasSent = isFirst && followsRelease && !backend.isRemote;
    const isFill = (isFirst && reprocess === 'quiet') || undefined;
    const revision = await group.chart.apply(
      placed,
      { ...message, id, arrival, isFill },
      { earlier: receipt?.sections, wasSent },
    );
    await this.#writeVersions(group, { ...revision, isRepeat: receipt !== undefined }, isFill);
    await this.#note(revision, receipt);
    if (key) {
      const reprocessed = reprocess === undefined ? receipt?.reprocessed : converted;
      const next: Receipt = {
        arrival,
        group: group.id,
        sections: revision.sections,
        parts: sequence.count,
        reprocessed,
      };
      const { sections } = group.chart;
      if (!isSameJson(next, receipt)) sections.set(key, { ...sections.get(key), receipt: next });
    }
    if (backend.isRemote) await group.commit();
    if (group.chart.needsSweep)
      await group.sweep((changes) => this.#writeVersions(group, { changes, named: [] }, isFill));
  }

  async #writeVersions(group: LockedGroup, outcome: Outcome, isFill = false) {
    const { key, cause, isSilent } = this.#job;
    const { withholdsMentions } = this.#services;
    const written = await this.#backendWriter.write(outcome, group.chart);
    for (const { held } of written)
      held.key ??= Buffer.from(key ?? patientKeyOf(held.resource, held.resource)).toString('base64');
    // A route's `.store({ notify: false })` publishes nothing, with one exception: when a merge moves a resource that
    // subscribers already have, they must hear of it, or they would keep it under the wrong patient.
    const publishable = isSilent ? written.filter(({ held }) => held.told && !outcome.named.length) : written;
    const published = chooseVersionsToPublish(publishable, group.chart, { isFill, withholdsMentions });
    group.queueEvents(published.map((each) => toEvent(each, cause, group.addressOf)));
    for (const { held } of published)
      this.#stored.note.resources.push(`${referenceOfHeld(held)}/_history/${held.version}`);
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
