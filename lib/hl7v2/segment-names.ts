const NAMES =
  `ABS ACC ADD ADJ AFF AIG AIL AIP AIS AL1 APR ARQ ARV AUT BHS BLC BLG BPO BPX BTS BTX BUI CDM CDO CER CM0 CM1 CM2 CNS
  CON CSP CSR CSS CTD CTI DB1 DEV DG1 DMI DON DPS DRG DSC DSP ECD ECR EDU EQP EQU ERR EVN FAC FHS FT1 FTS GOL GP1 GP2 GT1
  IAM IAR IIM ILT IN1 IN2 IN3 INV IPC IPR ISD ITM IVC IVT LAN LCC LCH LDP LOC LRL MCP MFA MFE MFI MRG MSA MSH NCK NDS NK1
  NPU NSC NST NTE OBR OBX ODS ODT OH1 OH2 OH3 OH4 OM1 OM2 OM3 OM4 OM5 OM6 OM7 OMC ORC ORG OVR PAC PCE PCR PD1 PDA PDC PEO
  PES PID PKG PM1 PMT PR1 PRA PRB PRC PRD PRT PSG PSH PSL PSS PTH PV1 PV2 PYE QAK QID QPD QRD QRF QRI RCP RDF RDT REL RF1
  RFI RGS RMI ROL RQ1 RQD RXA RXC RXD RXE RXG RXO RXR RXV SAC SCD SCH SCP SDD SFT SGH SGT SHP SID SLT SPM STF STZ TCC TCD
  TQ1 TQ2 TXA UAC UB1 UB2 URD URS VAR VND`.split(/\s+/);

export const STANDARD_SEGMENTS: ReadonlySet<string> = new Set(NAMES);

/** A small integer for a name, and 0 for anything that is not ASCII. */
const numberOf = (text: string): number => {
  const [first, second, third] = [text.charCodeAt(0), text.charCodeAt(1), text.charCodeAt(2)];
  return (first | second | third) < 0x80 ? (first << 14) | (second << 7) | third : 0;
};

// Property names are interned, so the many comparisons with a literal name need not read their characters.
const INTERNED = Object.keys(Object.fromEntries(NAMES.map((name) => [name, true])));
const BY_NUMBER = new Map(INTERNED.map((name) => [numberOf(name), name]));

/** The first three characters of a line. */
export const segmentNameOf = (line: string): string => BY_NUMBER.get(numberOf(line)) ?? line.slice(0, 3);

/** Whether a line begins with a name that a version from 2.1 to 2.9 defines, or leaves to sites. */
export const hasSegmentName = (line: string): boolean => BY_NUMBER.has(numberOf(line)) || /^Z[A-Z0-9]{2}/.test(line);
