package jobs

import (
	"context"

	"apimemcp/internal/jobs/notify"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// Notification is a message for a webhook.
type Notification struct {
	Endpoint, Message string
	Proxy             string
}

// Notified says that a message was delivered.
type Notified struct {
	Success  bool     `json:"success"`
	Warnings []string `json:"warnings,omitempty"`
}

// Notify posts a message. The log gets neither the message nor the webhook's path.
func (s *Service) Notify(ctx context.Context, n Notification) (*Notified, error) {
	webhook, err := notify.Parse(n.Endpoint)
	if err != nil {
		return nil, err
	}
	if webhook.Proxy, err = web.ParseProxy(n.Proxy); err != nil {
		return nil, err
	}
	warning, err := webhook.Send(ctx, s.Engine.Web, n.Message)
	if err != nil {
		s.Log.Warn("notification failed", "to", webhook.String(), "code", fault.CodeOf(err))
		return nil, err
	}
	s.Log.Info("notification", "to", webhook.String())
	notified := &Notified{Success: true}
	if warning != "" {
		notified.Warnings = []string{warning}
	}
	return notified, nil
}
