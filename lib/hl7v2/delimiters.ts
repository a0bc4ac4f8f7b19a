import { PermanentError } from '../core/errors.ts';

export interface Delimiters {
  readonly field: string;
  readonly component: string;
  readonly repetition: string;
  readonly escape: string;
  readonly subcomponent: string;
  readonly truncation: string;
}

/** Stands for a delimiter that MSH-2 leaves out. The parser removes control characters, so it splits nothing. */
const UNDECLARED = '\0';
const DECLARATION = /^MSH([^\sA-Za-z0-9])((?:(?!\1)[^\sA-Za-z0-9]){1,5})\1/;

export const readDelimiters = (text: string): Delimiters => {
  const [, field, declared = ''] = DECLARATION.exec(text) ?? [];
  if (!field || (declared !== '^~\\&' && new Set(declared).size < declared.length))
    throw new PermanentError('HL7_BAD_DELIMITERS', 'MSH-2: the delimiters must be different signs, such as ^~\\&', {
      position: 'MSH-2',
    });
  return {
    field,
    component: declared[0] ?? UNDECLARED,
    repetition: declared[1] ?? UNDECLARED,
    escape: declared[2] ?? UNDECLARED,
    subcomponent: declared[3] ?? UNDECLARED,
    truncation: declared[4] ?? '#',
  };
};
