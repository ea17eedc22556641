// What the server sends, and what a TA has typed. Only the type check reads this file.

interface Item {
  id: string;
  points: number;
  deducts: boolean;
  comment: string;
  criterion: string;
  key: string;
  if_missing: string;
}

interface Rubric {
  items: Item[];
  html: Record<string, { comment: string; criterion: string }>;
  lastEdit: { act: string; marker: string } | null;
}

interface Answer {
  id: string;
  version: string;
  fingerprint: string | null;
  blank: boolean;
  automatic: number | null;
  mark: number | null;
  extraCredit: number | null;
  plain: number | null;
  items: string[];
  note: string;
  fixed: boolean;
  marker: string;
  changed: boolean;
  doubted: boolean;
  staffNote: string;
  /** Who asked for one. */
  secondLook: string;
  name?: string;
}

/** An answer with all that is needed to show it. */
interface Sheet {
  state: Answer;
  html: string;
  repairs: string[];
  outOf: number;
}

interface Saved {
  outOf: number;
  rubric: Rubric;
  answers: Answer[];
}

interface Mean {
  marker: string;
  count: number;
  mean: number;
}

interface Summary {
  id: string;
  title: string;
  isTest: boolean;
  total: number;
  left: number;
  markers: Mean[];
  /** The TA to whom it is given. */
  owner: string;
  /** How many of those left are for this TA, or for anyone. */
  mine: number;
}

interface Overview {
  questions: Summary[];
  bookmark: string[];
  staff: string[];
  /** The TA of each. */
  sections: Record<string, string>;
  secondLooks: number;
}

/** What the controls hold. A draft has only the parts that the TA has touched. */
interface Form {
  plain: string;
  items: string[];
  note: string;
  staffNote: string;
  secondLook: boolean;
  group: Answer[];
}
