// How long both ports put up with a client.

/** Options for fastify. */
export const CONNECTION_LIMITS = {
  // Outlasts the API server's 90 s, so that it never sends a review down a connection that is closing.
  keepAliveTimeout: 100_000,
  connectionTimeout: 110_000,
  // The webhook's timeout. By then nobody waits for the answer.
  requestTimeout: 10_000,
  // A review that arrives while the server closes still deserves a verdict.
  return503OnClosing: false,
};

/** Options for Node's server, which by default looks for overdue requests only every 30 s. */
export const SLOW_CLIENT_LIMITS = {
  headersTimeout: 10_000,
  requestTimeout: CONNECTION_LIMITS.requestTimeout,
  connectionsCheckingInterval: 1000,
};
