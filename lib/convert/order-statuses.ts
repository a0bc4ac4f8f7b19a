// Each kind of order has its own words for the statuses of a ServiceRequest.
import type { MedicationRequest, ServiceRequest, SupplyRequest } from 'fhir/r4.js';

type Status = ServiceRequest['status'];

/** FHIR tells a drug that was stopped from one that never began. `codes` are ORC-1 and ORC-5. */
export const medicationStatus = (status: Status, codes: readonly unknown[]): MedicationRequest['status'] => {
  if (status !== 'revoked') return status;
  return /\b(DC|DR|OD|RP|RQ|RU)\b/i.test(codes.join()) ? 'stopped' : 'cancelled';
};

export const supplyStatus = (status: Status): SupplyRequest['status'] => {
  if (status === 'revoked') return 'cancelled';
  return status === 'on-hold' ? 'suspended' : status;
};
