// Statements with one id can be about several reports, results or addenda. A section must not drop one for another.
import { isAddendum } from './documents.ts';
import { timeOf } from './likeness.ts';
import { numberOf } from './numbers.ts';
import { isReport, resultsAmong } from './reports.ts';
import { byMessage, type Statement } from './statement.ts';
import { addendaIn, textOf } from './texts.ts';

/** What a later statement must say too before it makes one of these needless. */
export const particularsOf = (statements: readonly Statement[]): Map<Statement, unknown> => {
  const particulars = new Map<Statement, unknown>();
  const resultsOf = resultsAmong(statements);
  const addenda = new Set(byMessage(statements).flatMap((message) => [...addendaIn(message)]));
  for (const report of statements.filter(isReport)) {
    const which = [timeOf(report), numberOf(report, 'PLAC')?.value];
    particulars.set(report, which);
    for (const result of resultsOf(report))
      particulars.set(result, [which, result.isText ? addenda.has(result) && textOf(result) : timeOf(result)]);
  }
  if (statements.some(isAddendum))
    for (const each of statements.filter(({ type }) => type === 'DocumentReference'))
      particulars.set(each, [each.resource?.docStatus, each.resource?.content]);
  return particulars;
};

/** A result finds its report by the statement that it came with, so that stays as long as the result's does. */
export const reportsOfResults = (statements: readonly Statement[], needless: ReadonlySet<Statement>): Statement[] => {
  const reports = [...needless].filter(isReport);
  const resultsOf = resultsAmong(reports.length ? statements : []);
  return reports.filter((report) => resultsOf(report).some((result) => !needless.has(result)));
};
