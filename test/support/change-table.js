// A test that checks many changes to small repositories.
import t from 'tap';
import { brief, checkChange } from './pipelines.js';

/** Each row is [behaviour, base, change, findings, what one of them says]. */
export function table(topic, rows) {
  t.test(topic, { timeout: 0 }, async (t) => {
    const results = await Promise.all(
      rows.map(([, base, change]) => checkChange(base, change).catch(String)),
    );
    for (const [index, [behaviour, , , expected, says]] of rows.entries()) {
      const result = results[index];
      t.same(result.findings ? brief(result) : result, expected, behaviour);
      if (says)
        t.match(result.findings?.map(({ message }) => message).join(), says, `${behaviour}, in those words`);
    }
  });
}
