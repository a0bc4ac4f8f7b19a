/** The SDK waits for ever by default, and a socket can die unnoticed while a function is frozen. */
export const clientOptions = {
  requestHandler: { connectionTimeout: 3000, socketTimeout: 5000 },
} as const;
