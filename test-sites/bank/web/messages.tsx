import Typography from '@mui/material/Typography';
import { type ReactNode, useEffect, useState } from 'react';
import { get } from './api.ts';

/** Keeps the network from ever falling silent, as the badges of real apps do. */
export function Messages({ eventStream }: { eventStream: boolean }): ReactNode {
  const [unread, setUnread] = useState(0);

  useEffect(() => {
    function poll(): void {
      get<{ unread: number }>('/api/messages').then((messages) => setUnread(messages.unread), console.warn);
    }
    poll();
    const timer = setInterval(poll, 1000);
    return () => clearInterval(timer);
  }, []);

  useEffect(() => {
    if (!eventStream) return;
    const events = new EventSource('/api/events');
    events.onmessage = (event) => setUnread(JSON.parse(event.data).unread);
    return () => events.close();
  }, [eventStream]);

  return <Typography variant="body2">Messages ({unread})</Typography>;
}
