/** The longest that a notification stays parked, paused or not. It then goes to the error topic, and so to the archive. */
export const MAX_PARKED_DAYS = 90;
