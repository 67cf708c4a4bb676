// A GarageBucket that a pipeline or a restore created again, and that fails because the old data has its alias.
import type { Bucket, Resource } from '../../model/objects.js';
import { aliasTakenBy } from '../../providers/garage/refusals.js';
import { GARAGE_BUCKET } from '../../providers/garage/resources.js';
import { show } from '../../text/line.js';
import { rescueObstacle } from '../rescue/obstacles.js';
import { firstCommands, type Advice, type Asker } from './advice.js';
import { quoteError } from './quote.js';

export function failsOnAlias(object: Resource): boolean {
  return (
    object.role === 'bucket' &&
    object.type === GARAGE_BUCKET &&
    !object.terminating &&
    object.bucketId === '' &&
    aliasTakenBy(object.report.lastError) !== undefined
  );
}

export async function mendAlias(bucket: Bucket, asker: Asker): Promise<Advice> {
  const { lastError } = bucket.report;
  const obstacle = await rescueObstacle(bucket, asker);
  const fix = `If that is its old data, re-adopt it with Retain and spec.bucketId: ${aliasTakenBy(lastError) ?? ''}, in Git too. Otherwise give it another alias.`;
  const says = [`The operator says: ${quoteError(lastError)}`, fix];
  const stops = obstacle?.remedies ?? [];
  const title = `${show(bucket)} has no bucket, because its alias is taken:`;
  return {
    sections: [{ title, remedies: [...says.map((say) => ({ say, run: [] })), ...stops] }],
    rescuable: obstacle === undefined ? bucket : undefined,
    next: firstCommands(stops),
  };
}
