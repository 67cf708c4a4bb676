// What the versions of COSI share.
import type { ControllerWorkload } from '../model/workloads.js';

export const COSI_GROUP = 'objectstorage.k8s.io';
/** The only driver that v1alpha2 has, and so in the default policy. */
export const V1ALPHA2_DRIVER = 'garage.rajsingh.info';
export const COSI_CONTROLLER_ACCOUNT =
  'system:serviceaccount:container-object-storage-system:container-object-storage-controller-sa';

const CONTROLLER_NAME = 'container-object-storage-interface-controller';

export const COSI_CONTROLLER: ControllerWorkload = {
  what: 'the COSI controller',
  labels: { 'app.kubernetes.io/name': CONTROLLER_NAME, app: CONTROLLER_NAME },
};
