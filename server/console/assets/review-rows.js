// A review's rows, fetched a page at a time as they come into view, and the decisions about them.

import { call } from "./console.js";

const PAGE = 200;
export const [UNDECIDED, APPROVED, REJECTED] = ["UNDECIDED", "APPROVED", "REJECTED"].map((it) => `VERDICT_${it}`);

const cellsOf = ({ fields = [], nulls = [] }) => fields.map((text, at) => (nulls.includes(at) ? null : text));

export class Rows {
  /** By position, from 0. A row with `holds` is being edited or sent, so that no fetch replaces it. */
  #known = new Map();
  #loading = new Set();
  /** Calls go out one after another, so that none overtakes a decision. */
  #queue = Promise.resolve();
  unsent = 0;

  constructor(name, onChange, onError) {
    Object.assign(this, { name, onChange, onError });
  }

  get total() {
    return Number(this.review.rowCount);
  }

  /** At least so many are undecided, once all that is on its way is stored. */
  get undecided() {
    return this.total - (this.review.approvedCount ?? 0) - (this.review.rejectedCount ?? 0) - this.unsent;
  }

  get isOpen() {
    return this.review.state === "REVIEW_STATE_OPEN";
  }

  #send(work) {
    this.#queue = this.#queue.then(work).catch(this.onError);
    return this.#queue.finally(this.onChange);
  }

  async #call(method, request) {
    const answer = await call(`ReviewService/${method}`, { ...this.name, ...request });
    this.review = answer.review;
    return answer;
  }

  async #fetch(from, to) {
    for (let offset = from; offset < to; ) {
      const page = await this.#call("ListReviewRows", { offset, pageSize: to - offset });
      this.fields = page.schema;
      for (const { record, original, decision = {} } of page.rows ?? []) {
        const row = { cells: cellsOf(record), original: cellsOf(original ?? record), holds: 0, ...decision };
        if (!this.#known.get(offset)?.holds) this.#known.set(offset, row);
        offset += 1;
      }
      if (!page.nextPageToken) return;
    }
  }

  refresh(from, to) {
    return this.#send(() => this.#fetch(from, to));
  }

  /** Nothing, until it has been fetched. `isWanted` is asked again then, since the reader may have scrolled on. */
  at(position, isWanted) {
    const start = position - (position % PAGE);
    if (isWanted && !this.#known.has(position) && !this.#loading.has(start)) {
      this.#loading.add(start);
      this.#send(async () => {
        if (isWanted(start, start + PAGE)) await this.#fetch(start, start + PAGE);
        this.#loading.delete(start);
      });
    }
    return this.#known.get(position);
  }

  /** Shows at once, and is taken back if the server refuses. Says whether it is stored. `edits` are by the field's position. */
  async decide(positions, verdict, signature, edits = new Map()) {
    const rows = positions.map((position) => this.#known.get(position));
    const before = rows.map((row) => ({ verdict: row?.verdict, cells: row?.cells, reviewer: row?.reviewer, time: row?.time, note: row?.note }));
    for (const row of rows.filter(Boolean)) {
      Object.assign(row, { verdict, reviewer: "you", time: new Date(), note: signature.note, holds: row.holds + 1 });
      row.cells = verdict === UNDECIDED ? row.original : row.cells.map((cell, at) => (edits.has(at) ? edits.get(at) : cell));
    }
    const named = [...edits].map(([at, value]) => ({ field: this.fields[at].name, value: value ?? undefined }));
    this.unsent += rows.length;
    let isStored = false;
    await this.#send(async () => {
      const decisions = positions.map((at, index) => ({ row: at + 1, verdict, edits: named, revision: rows[index]?.revision }));
      try {
        const { revisions } = await this.#call("DecideRows", { decisions, ...signature });
        rows.forEach((row, index) => row && (row.revision = revisions[index]));
        isStored = true;
      } finally {
        rows.forEach((row, index) => row && Object.assign(row, isStored ? {} : before[index], { holds: row.holds - 1 }));
        this.unsent -= rows.length;
      }
    });
    // Someone else may have decided them.
    if (!isStored) await this.#send(() => this.#fetch(positions[0], positions.at(-1) + 1).catch(() => {}));
    return isStored;
  }

  decideRest(rest, signature) {
    return this.#send(async () => {
      await this.#call("DecideRows", { rest, ...signature });
      this.#known.clear();
    });
  }

  /** The position of the next undecided row, going round. */
  async nextUndecided(after) {
    let found;
    await this.#send(async () => {
      for (const offset of [after + 1, 0]) {
        found ??= (await this.#call("ListReviewRows", { offset, pageSize: 1, verdict: UNDECIDED })).rows?.[0].row;
      }
    });
    return found ? found - 1 : after;
  }

  /** After an error, so that what failed to load is asked for again. */
  forgetFailures() {
    this.#loading.clear();
  }
}
