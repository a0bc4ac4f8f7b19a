// Compares the charts that a subscriber ends with to the model's. It imports nothing of the pipeline.

/** The number of the message that a resource has its state from. A patient who is only mentioned has none. */
export const numberIn = (resource) =>
  resource.resourceType === 'Patient'
    ? resource.address && Number.parseInt(resource.address[0].line[0], 10)
    : resource.valueQuantity?.value;

const patientIn = (identifier) => Number(identifier?.value.slice(1));
export const patientOf = ({ identifier = [] }) => patientIn(identifier.find(({ use }) => use !== 'old'));

const describePatient = (patient, { number, replacedBy }, replaces, isActive) =>
  `P${patient}: address ${number}, ${isActive ? 'active' : 'inactive'}, replaced by [${replacedBy ?? ''}], replaces [${replaces.toSorted()}]`;

const describeResult = (order, { number, patient }, status) => `${order}: ${status} value ${number} of P${patient}`;

const expectedLines = ({ patients, results }) => {
  const predecessors = Map.groupBy(patients.keys(), (patient) => patients.get(patient).replacedBy);
  return {
    Patient: [...patients].map(([patient, state]) =>
      describePatient(patient, state, predecessors.get(patient) ?? [], state.replacedBy === undefined),
    ),
    Observation: [...results].map(([order, state]) => describeResult(order, state, 'final')),
  };
};

const heldLines = (resources, { messages }, hasPatients) => {
  const byReference = new Map(resources.map((each) => [`${each.resourceType}/${each.id}`, each]));
  /** A reference must lead to the patient whose number it carries. */
  const follow = ({ reference, identifier } = {}) => {
    const isSound = !hasPatients || patientOf(byReference.get(reference) ?? {}) === patientIn(identifier);
    return isSound ? patientIn(identifier) : `? (${reference} as ${identifier?.value})`;
  };
  return resources.map((resource) => {
    const number = numberIn(resource);
    if (resource.resourceType === 'Observation')
      return describeResult(
        messages.get(number)?.order,
        { number, patient: follow(resource.subject) },
        resource.status,
      );
    const linked = (type) =>
      (resource.link ?? []).filter((link) => link.type === type).map(({ other }) => follow(other));
    const state = { number, replacedBy: linked('replaced-by') };
    return describePatient(patientOf(resource), state, linked('replaces'), resource.active !== false);
  });
};

/** A line for each resource that is missing, wrong or there twice. `resources` has each one's last delivery. */
export const compareCharts = (expectations, types, resources) => {
  const expected = expectedLines(expectations);
  const nameOf = (line) => line.split(':')[0];
  const wanted = new Map(types.flatMap((type) => expected[type]).map((line) => [nameOf(line), line]));
  const held = Map.groupBy(heldLines(resources, expectations, types.includes('Patient')), nameOf);
  return [...new Set([...wanted.keys(), ...held.keys()])]
    .map((name) => [held.get(name)?.join(' and ') ?? 'nothing', wanted.get(name) ?? 'nothing'])
    .filter(([has, wants]) => has !== wants)
    .map(([has, wants]) => `has ${has}; should have ${wants}`);
};
