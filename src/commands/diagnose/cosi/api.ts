import type { ResourceType } from '../../../model/resource-type.js';
import { COSI_V1ALPHA1 } from '../../../providers/cosi-v1alpha1/index.js';

export const isV1alpha1 = (type: ResourceType): boolean => COSI_V1ALPHA1.types.includes(type);
