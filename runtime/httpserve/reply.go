package httpserve

import (
	"errors"
	"io"
	"net/http"
	"time"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// MaxBodyBytes limits the body of a request.
const MaxBodyBytes = 4 << 20

// JSONType is the Content-Type of our replies. Windows PowerShell reads one without a charset as Latin-1.
const JSONType = "application/json; charset=utf-8"

// writeTimeout frees a reply whose caller has stopped reading.
const writeTimeout = 5 * time.Minute

// ReadBody refuses a body of more than limit bytes without reading the rest.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) (body []byte, err error) {
	if r.ContentLength > limit {
		err = &http.MaxBytesError{Limit: limit}
	} else if body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, limit)); err == nil {
		return body, nil
	}
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, fault.New(fault.TooLarge, "The body is over the limit of %d MB: %w.", limit>>20, err)
	}
	return nil, fault.New(fault.InvalidInput, "The body did not arrive whole: %w.", err)
}

// Write sends a whole reply.
func Write(w http.ResponseWriter, status int, contentType string, body []byte) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	w.Header().Set("Content-Type", contentType)
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// WriteJSON keeps the digits and the key order of raw values.
func WriteJSON(w http.ResponseWriter, status int, value any) {
	text, err := template.JSON(value, "")
	if err != nil {
		WriteError(w, err)
		return
	}
	Write(w, status, JSONType, append(text, '\n'))
}

// WriteError sends a Failure with the status that fits it.
func WriteError(w http.ResponseWriter, err error) {
	status := StatusOf(fault.CodeOf(err))
	if errors.As(err, new(*http.MaxBytesError)) {
		status = http.StatusRequestEntityTooLarge
	}
	WriteJSON(w, status, NewFailure(err))
}

// StatusOf is the HTTP status of a failure. What went wrong on the site or in its script is 502.
func StatusOf(code fault.Code) int {
	switch code {
	case "":
		return http.StatusInternalServerError
	case fault.InputRequired:
		return http.StatusAccepted
	case fault.InvalidInput:
		return http.StatusBadRequest
	case fault.Denied:
		return http.StatusForbidden
	case fault.NoTemplate:
		return http.StatusNotFound
	case fault.Cancelled:
		return http.StatusConflict
	case Busy, fault.BrowserUnavailable:
		return http.StatusServiceUnavailable
	case fault.Timeout:
		return http.StatusGatewayTimeout
	}
	return http.StatusBadGateway
}

// Failure is the reply of a call that failed.
type Failure struct {
	Success   bool       `json:"success"`
	Error     string     `json:"error"`
	ErrorCode fault.Code `json:"errorCode,omitempty"`
}

// NewFailure describes err.
func NewFailure(err error) Failure {
	return Failure{Error: err.Error(), ErrorCode: fault.CodeOf(err)}
}
