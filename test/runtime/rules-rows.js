/** Puts the generated rows in place of the previous ones, and gives them with their ids. */
export async function replaceRows(app, userIds, previous, { teams, docs }) {
  const write = (operations) => app.call('batch_records', { operations });
  if (previous.length > 0)
    await write(previous.map(({ type, id }) => ({ op: 'delete', objectName: type, recordId: id })));
  const insert = async (drafts) => {
    const { results } = await write(drafts.map(({ type, ...data }) => ({ op: 'create', objectName: type, data })));
    return drafts.map((draft, index) => ({ ...draft, id: results[index].id }));
  };
  const madeTeams = await insert(
    teams.map((team) => ({ ...team, type: 'Team', Team_Lead: userIds[team.Team_Lead] ?? null })),
  );
  const madeDocs = await insert(
    docs.map(({ Extra, ...doc }) => ({
      ...doc,
      ...(doc.type === 'Memo' && { Extra }),
      owner: userIds[doc.owner] ?? null,
      Doc_Team: madeTeams[doc.Doc_Team]?.id ?? null,
      Doc_Viewers: doc.Doc_Viewers.map((position) => madeTeams[position].id),
    })),
  );
  return [...madeTeams, ...madeDocs];
}
