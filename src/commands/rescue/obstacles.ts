// Whether `rescue` would take an object, for those who offer it.
import type { KubeApi } from '../../cluster/api.js';
import { messageOf } from '../../model/errors.js';
import type { Named } from '../../model/objects.js';
import type { Setting } from '../../policy/request.js';
import { prepareRescue } from './prepare.js';

/**
 * Runs the whole pre-flight of `rescue`, dry runs included, and changes nothing. Never rejects.
 * Without an obstacle, `rescue TYPE/NAME` goes ahead. An obstacle's lines after the first are its remedy.
 */
export async function rescueAdvice(
  target: Named,
  api: KubeApi,
  setting: Setting,
): Promise<{ obstacle?: string }> {
  try {
    await prepareRescue(target, api, setting, {});
    return {};
  } catch (error) {
    return { obstacle: messageOf(error) };
  }
}
