// Passing messages about what the user has just done.

export function toast(text, tone = 'good') {
  const message = element('p', `notice ${tone}`, text);
  byId('toasts').append(message);
  setTimeout(() => message.remove(), tone === 'good' ? 4000 : 10000);
}

/** Runs an action, and shows why it failed. */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    toast(error.message, 'bad');
    if (!('status' in error)) throw error;
  }
}
