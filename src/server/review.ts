// AdmissionReview in, and AdmissionReview out.
import { renderRuling } from '../messages/render.js';
import { at, isRecord, textAt, type Json } from '../model/json.js';
import type { Request } from '../policy/request.js';
import type { Verdict } from '../policy/verdict.js';
import { findType } from '../providers/index.js';
import { HttpError } from './body.js';

const API_VERSION = 'admission.k8s.io/v1';

export interface Review extends Request {
  uid: string;
}

function notAReview(cause: string): HttpError {
  return new HttpError(400, `the body is not an AdmissionReview: ${cause}`);
}

/** Throws only when there is no uid to answer to. Any other fault is the evaluator's to refuse. */
export function decodeReview(body: unknown): Review {
  if (!isRecord(body)) throw notAReview('it is not a JSON object');
  if (body.kind !== 'AdmissionReview') throw notAReview('its kind is not AdmissionReview');
  if (body.apiVersion !== API_VERSION) throw notAReview(`its apiVersion is not ${API_VERSION}`);
  const { request } = body;
  if (!isRecord(request)) throw notAReview('it has no request');
  const uid = textAt(request, 'uid');
  if (uid === '' || uid.length > 1024) throw notAReview('request.uid is missing or is not a uid');

  const type = isRecord(request.resource) ? request.resource : request.kind;
  const typeName = textAt(type, 'resource') || textAt(type, 'kind');
  const { userInfo } = request;
  return {
    uid,
    type: findType(textAt(type, 'group'), textAt(type, 'version'), typeName),
    defect: typeName === '' ? 'it names no resource' : undefined,
    operation: textAt(request, 'operation'),
    subResource: textAt(request, 'subResource'),
    namespace: textAt(request, 'namespace'),
    name: textAt(request, 'name'),
    user: {
      username: textAt(userInfo, 'username'),
      uid: at(userInfo, 'uid'),
      groups: at(userInfo, 'groups'),
      extra: at(userInfo, 'extra'),
    },
    dryRun: request.dryRun === true,
    propagationPolicy: textAt(request.options, 'propagationPolicy'),
    object: request.object,
    oldObject: request.oldObject,
  };
}

export function encodeResponse(uid: string, { allowed, outcomes, patch }: Verdict): string {
  const response: Json = { uid, allowed };
  const [first] = outcomes;
  if (first) response.auditAnnotations = { reason: outcomes.map(({ finding }) => finding.reason).join(',') };
  // Always 403: on a 409 or 422, `kubectl apply --force` deletes the object and creates it again.
  if (!allowed) response.status = { code: 403, reason: 'Forbidden', message: first && renderRuling(first) };
  const warnings = outcomes
    .filter(({ decision }) => decision === 'warn')
    .map((ruling) => renderRuling(ruling));
  if (warnings.length > 0) response.warnings = warnings;
  if (patch.length > 0) {
    response.patchType = 'JSONPatch';
    response.patch = Buffer.from(JSON.stringify(patch)).toString('base64');
  }
  return JSON.stringify({ apiVersion: API_VERSION, kind: 'AdmissionReview', response });
}
