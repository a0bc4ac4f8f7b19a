import { UsageError } from '../../../core/errors.ts';
import { offlineEnvironment } from '../offline.ts';
import type { Json, Template } from './template.ts';

export interface Scope {
  readonly template: Template;
  /** A parameter's or a resource's value, or one of a resource's attributes. */
  lookUp(name: string, attribute?: string): Promise<Json>;
  importValue(name: string): Json;
}

const ON_VALUES: Readonly<Record<string, (argument: Json, scope: Scope) => Json>> = {
  Ref: (name, scope) => scope.lookUp(name),
  'Fn::GetAtt': ([name, attribute], scope) => scope.lookUp(name, attribute),
  'Fn::ImportValue': (name, scope) => scope.importValue(name),
  'Fn::FindInMap': ([map, row, column], { template }) => template.Mappings[map][row][column],
  'Fn::Join': ([separator, parts]) => parts.join(separator),
  'Fn::Split': ([separator, text]) => text.split(separator),
  'Fn::Select': ([index, items]) => items[index],
  'Fn::Base64': (text) => Buffer.from(text).toString('base64'),
  'Fn::GetAZs': () => ['a', 'b', 'c'].map((zone) => offlineEnvironment.AWS_REGION + zone),
  'Fn::Equals': ([left, right]) => `${left}` === `${right}`,
  'Fn::Not': ([condition]) => !condition,
  'Fn::And': (conditions) => conditions.every(Boolean),
  'Fn::Or': (conditions) => conditions.some(Boolean),
  'Fn::Contains': ([items, item]) => items.map(String).includes(item),
  'Fn::Sub': async (argument, scope) => {
    const [text, given = {}] = [argument].flat();
    const parts = text.split(/\$\{([^}]+)\}/).map((part: string, index: number) => {
      if (index % 2 === 0) return part;
      if (part.startsWith('!')) return `\${${part.slice(1)}}`;
      const [name = '', attribute] = part.split(/\.(.*)/);
      return given[part] ?? scope.lookUp(name, attribute);
    });
    return (await Promise.all(parts)).join('');
  },
};

export const isMet = async (condition: string | undefined, scope: Scope): Promise<boolean> =>
  condition === undefined || evaluate(scope.template.Conditions?.[condition], scope);

/** Works out every intrinsic function in `value`. `AWS::NoValue` is undefined, and is left out of lists and objects. */
export const evaluate = async (value: Json, scope: Scope): Promise<Json> => {
  if (typeof value !== 'object' || !value) return value;
  if (Array.isArray(value))
    return (await Promise.all(value.map((item) => evaluate(item, scope)))).filter((item) => item !== undefined);
  const names = Object.keys(value);
  const only = names.length === 1 ? `${names[0]}` : '';
  if (only === 'Condition' && typeof value.Condition === 'string') return isMet(value.Condition, scope);
  // Only the chosen branch, since the other may name a resource that does not exist.
  if (only === 'Fn::If') return evaluate(value[only][(await isMet(value[only][0], scope)) ? 1 : 2], scope);
  if (only === 'Ref' || only.startsWith('Fn::')) {
    const intrinsic = ON_VALUES[only];
    if (!intrinsic) throw new UsageError(`The local runner cannot work out ${only}`);
    return intrinsic(await evaluate(value[only], scope), scope);
  }
  const entries = await Promise.all(names.map(async (name) => [name, await evaluate(value[name], scope)]));
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
};
