// Printing for people.
import { stripVTControlCharacters, styleText } from 'node:util';
import { spell, type Spelling } from '../messages/commands.js';
import type { Command } from '../model/remedy.js';
import type { State } from '../model/state.js';

type Colour = 'red' | 'yellow' | 'green' | 'bold';

export function print(...lines: string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}

export function paint(colour: Colour, text: string): string {
  const wanted = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return wanted ? styleText(colour, text, { validateStream: false }) : text;
}

const STATE_COLOURS: Record<State | 'Failed' | 'Terminating', Colour> = {
  Live: 'green',
  Releasing: 'green',
  Pending: 'yellow',
  Held: 'yellow',
  Blocked: 'red',
  Stalled: 'red',
  Failed: 'red',
  Terminating: 'yellow',
};

export function paintState(state: keyof typeof STATE_COLOURS): string {
  return paint(STATE_COLOURS[state], state);
}

/** The commands that a run ends with. */
export function printNext(commands: Command[], spelling: Spelling): void {
  print('', 'Next:', ...commands.map((command) => `  ${spell(command, spelling)}`));
}

/** Aligns the columns as kubectl does. */
export function table(rows: string[][]): string[] {
  const width = (cell = ''): number => stripVTControlCharacters(cell).length;
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, width(row[column])), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, i) => cell + ' '.repeat((widths[i] ?? 0) - width(cell)))
      .join('   ')
      .trimEnd(),
  );
}
