import type { ActionName, Answer, Question } from '../actions/index.ts';

/** Moves the link's token out of the address bar. Session storage lets this tab reload, and no other port reads it. */
export const takeToken = (): boolean => {
  const token = /^#token=([\w-]+)/.exec(location.hash)?.[1];
  if (!token) return false;
  sessionStorage.setItem('token', token);
  history.replaceState(null, '', '/');
  return true;
};

/** Rejects with an error whose message is fit to show. */
export const ask = async <Name extends ActionName>(name: Name, question: Question<Name>): Promise<Answer<Name>> => {
  const response = await fetch(`/actions/${name}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${sessionStorage.getItem('token')}`, 'content-type': 'application/json' },
    body: JSON.stringify(question),
  }).catch(() => {
    throw new Error('The console has stopped. Start it again with `wardwire console`, and open its new link');
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.reason);
  return answer;
};
