// Warns when a protected bucket loses the name by which its clients know it.
import { protectionsOf } from '../../impact/protections.js';
import { and, differs, or } from '../../model/cel.js';
import { line } from '../../text/line.js';
import { ifSetting, isControllerRecord, NOT_BY_CONTROLLER, PROTECTED } from '../conditions/terms.js';
import { warn } from '../finding.js';
import type { Update } from '../request.js';
import type { Rule } from '../rule.js';

export const aliasChanged: Rule<Update> = {
  id: 'AliasChanged',
  terms(type) {
    if (type.role !== 'bucket' || !type.cel.aliasPath) return undefined;
    const mayBeProtected = or(PROTECTED, ifSetting('protectsByDefault'), isControllerRecord(type));
    return { failOpen: and(NOT_BY_CONTROLLER, differs(type.cel.aliasPath), mayBeProtected) };
  },
  judge({ stored, next, byController }, context) {
    if (byController || stored.role !== 'bucket' || next.role !== 'bucket') return undefined;
    if (stored.wantedAlias === next.wantedAlias || protectionsOf(stored, context).length === 0)
      return undefined;
    return warn(
      'AliasChanged',
      line`${stored} is protected, and this changes its alias. Clients of the old name get 404, and any new bucket may take that name.`,
    );
  },
};
