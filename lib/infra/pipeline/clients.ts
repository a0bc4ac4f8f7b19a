import { groupIdOf, topicNamed } from '../../pipeline/topology/deployment.ts';
import type { Platform } from './platform.ts';

/** Gives each declared outside producer and consumer its user and ACLs. */
export const addClients = ({ deployment, access }: Platform): void => {
  for (const [name, { produces, consumes, groupId }] of Object.entries(deployment.clients)) {
    const user = access.user(name);
    user.allowWrite(...produces.map((topic) => topicNamed(deployment, topic)));
    user.allowRead(...consumes.map((topic) => topicNamed(deployment, topic)));
    if (consumes.length) user.allow('READ', 'GROUP', groupId ?? groupIdOf(deployment, name));
  }
};
