// What the chart needs of a webhook entry.
import type { Cel } from '../../model/cel.js';

export interface WebhookRule {
  apiGroups: string[];
  apiVersions: string[];
  operations: string[];
  resources: string[];
  scope: '*';
}

export interface WebhookEntry {
  rules: WebhookRule[];
  /** One expression, because the API server evaluates every condition but stops early inside one. */
  condition: Cel;
  /** The labels that an object must have. The API server tests them before the condition. */
  objectLabels?: Record<string, string>;
}
