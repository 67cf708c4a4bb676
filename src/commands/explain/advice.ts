// What `explain` advises, as data.
import type { Command, Remedy } from '../../model/remedy.js';

export interface Section {
  title: string;
  remedies: Remedy[];
}

export interface Advice {
  sections: Section[];
  next: Command[];
}
