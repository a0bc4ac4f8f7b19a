// The table bills by the kilobyte, and most items are too small to compress by themselves. So deflate is given the
// words that they have in common, the commonest last. These bytes are part of format 1: change one, and no stored item
// can be read.
const HL7 = 'http://terminology.hl7.org/CodeSystem/';
const OURS = 'https://wardwire.dev/fhir/';

const concept = (system: string, code = '') => `{"coding":[{"system":"${system}","code":"${code}"}]}`;
const named = (system: string) => `{"coding":[{"system":"${system}","code":"","display":""}]}`;
const extension = (name: string, type: string) => `{"url":"${OURS}StructureDefinition/${name}","value${type}":`;
const numbered = (type: string) => `{"type":${concept(`${HL7}v2-0203`, type)},"system":"${OURS}sid/","value":""}`;
const IDENTITY = `{"system":"${OURS}identity","value":""}`;
const to = (type: string, identifier = IDENTITY) =>
  `{"reference":"${type}/","type":"${type}","identifier":${identifier}}`;
const byNumber = (type: string) => to(type, `{"system":"${OURS}sid/","value":""}`);
const start = (type: string) => `{"type":"${type}","id":"","intent":"update","resource":{"resourceType":"${type}",`;
const OF_VISIT = `"subject":${byNumber('Patient')},"encounter":${byNumber('Encounter')},`;
const QUANTITY = '{"value":0,"unit":"","system":"http://unitsofmeasure.org","code":""}';
const ORDER = `"extension":[${extension('order-control', 'CodeableConcept')}{"coding":[{"code":"NW"}]}},${extension('transaction-time', 'DateTime')}""}],"identifier":[${numbered('PLAC')},${numbered('FILL')},${IDENTITY}],"status":"completed","intent":"order",`;

export const DICTIONARY = Buffer.from(
  [
    `${start('DocumentReference')}"masterIdentifier":{"status":"current","docStatus":"final","author":[],"content":[{"attachment":{"contentType":"text/plain","data":""}}],"context":{"encounter":[`,
    `${start('Immunization')}"vaccineCode":${named('http://hl7.org/fhir/sid/cvx')},"primarySource":true,"lotNumber":"","doseQuantity":,"route":,"site":,"performer":[{"function":,"actor":`,
    `${start('MedicationRequest')}"medicationCodeableConcept":,"authoredOn":"","dosageInstruction":[{"timing":{"repeat":{"boundsPeriod":{"frequency":1,"period":1,"periodUnit":"d"}},"doseAndRate":[{"dispenseRequest":{`,
    `${start('Location')}"mode":"instance","physicalType":${concept(`${HL7}location-physical-type`)},"partOf":${to('Location')}`,
    `${start('RelatedPerson')}"relationship":[${concept(`${HL7}v3-RoleCode`)},{"system":"${HL7}v2-0063",`,
    `${start('Coverage')}"subscriberId":"","beneficiary":,"payor":[${to('Organization')}],"class":[${concept(`${HL7}coverage-class`, 'group')}`,
    `${start('AllergyIntolerance')}"extension":[${extension('allergen-type', 'CodeableConcept')},${extension('allergy-severity', 'CodeableConcept')}],"clinicalStatus":${concept(`${HL7}allergyintolerance-clinical`, 'active')},"type":"allergy","category":["medication"],"code":${named('http://www.nlm.nih.gov/research/umls/rxnorm')},"patient":,"reaction":[{"manifestation":[{"text":""}],"severity":"moderate"}],"list":"List/`,
    `${start('Condition')}"extension":[${extension('diagnosis-type', 'CodeableConcept')}${concept(`${HL7}v2-0052`)}}],"category":[${concept(`${HL7}condition-category`, 'encounter-diagnosis')}],"code":${named('http://hl7.org/fhir/sid/icd-10-cm')},"onsetDateTime":""},"cleared":["verificationStatus.coding[code=entered-in-error]"],`,
    `${start('Account')}"identifier":[${numbered('AN')}],"status":"active","coverage":[{"coverage":${to('Coverage')}}]}`,
    `${start('Encounter')}"identifier":[${numbered('VN')}],"status":"in-progress","class":{"system":"${HL7}v3-ActCode","code":"IMP"},"serviceType":${concept(`${HL7}v2-0069`)},"participant":[{"type":[${concept(`${HL7}v3-ParticipationType`, 'ATND')}],"individual":${byNumber('Practitioner')}}],"period":{"start":"","end":""},"location":[{"location":${to('Location')},"status":"active"}],"account":[${byNumber('Account')}],"diagnosis":[{"condition":${to('Condition')},"use":,"hospitalization":{"status":"finished","assumed":["status"]`,
    `${start('Patient')}"identifier":[${numbered('MR')},"assigner":{"display":""}}],"name":[{"use":"official","family":"","given":[""]}],"telecom":[{"system":"phone","value":"","use":"home"}],"gender":"female","birthDate":"","address":[{"use":"home","line":[""],"city":"","state":"","postalCode":"","country":""}],"maritalStatus":${concept(`${HL7}v3-MaritalStatus`)},"communication":[{"language":${concept('urn:ietf:bcp:47', 'en')},"preferred":true}]},"numbers":[{"id":"","identifier":{`,
    `${start('Specimen')}"type":${named('http://snomed.info/sct')},"receivedTime":"","collection":{"collectedDateTime":""}}`,
    `${start('ServiceRequest')}${ORDER}"occurrenceDateTime":"","requester":${byNumber('Practitioner')}},"referredFrom":["order 2 "],"report":{"reference":"DiagnosticReport/","name":"","status":"final"},`,
    `${start('DiagnosticReport')}"basedOn":[${to('ServiceRequest')}],"status":"final","category":[${concept(`${HL7}v2-0074`, 'LAB')}],"specimen":[${to('Specimen')}],"result":[{"reference":"Observation/","type":"Observation"},`,
    `${start('Observation')}"id":"","status":"final","code":${named('http://loinc.org')},"effectiveDateTime":"","interpretation":[${concept(`${HL7}v3-ObservationInterpretation`, 'N')}],"referenceRange":[{"low":${QUANTITY},"high":${QUANTITY},"text":""}],"valueQuantity":${QUANTITY},"category":[${concept(`${HL7}observation-category`, 'laboratory')}],${OF_VISIT}"issued":"","specimen":${to('Specimen')}},"isSnapshot":true,"parent":"DiagnosticReport/","reportStatus":"final",`,
    `{"writes":[{"section":,"before":""}],"events":[{"cause":{"origin":"","arrived":0,"eventTime":"","trigger":""},"operation":"create","resourceType":"","id":"","version":"1/","chart":" section#","previous":{"isHeld":true,"meta":{"versionId":"1","lastUpdated":""}`,
    `{"statements":[${start('MessageHeader')}"meta":{"tag":[{"system":"${HL7}v2-0103","code":"P"}]},"extension":[${extension('hl7-version', 'String')}"2.5.1"}],"eventCoding":{"system":"${HL7}v2-0003","code":""},"destination":[{"name":"","endpoint":"${OURS}application/","receiver":${to('Organization')}}],"sender":${to('Organization')},"source":{"name":"","endpoint":"${OURS}application/"},"focus":[${byNumber('Patient')}],"id":""},`,
    `"intent":"mention","number":"","visit":"Encounter/","account":"Account/","links":{"Encounter/":"Encounter/"},"message":{"id":"","time":0,"arrival":[0,0,0],"sender":"","trigger":""},"resourceId":""}],"resources":[{"resource":{"resourceType":""},"version":"1","lastUpdated":"","key":"","told":"1"}],"receipt":{"arrival":[],"group":"","sections":["patient","Account/","Encounter/","order 1 ","specimen ","order 2 ","message "],"parts":1},"key":"`,
  ].join(''),
);
