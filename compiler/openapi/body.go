package openapi

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"apimemcp/compiler"
)

const (
	urlEncoded = "application/x-www-form-urlencoded"
	multipart  = "multipart/form-data"
)

// body prefers JSON, then a form, then whatever else as text.
func (b *builder) body() error {
	if b.RequestBody == nil || b.RequestBody.Value == nil || len(b.RequestBody.Value.Content) == 0 {
		return nil
	}
	body := b.RequestBody.Value
	if b.call.Method == http.MethodGet || b.call.Method == http.MethodHead {
		if body.Required {
			return errors.New("a " + b.call.Method + " request cannot have a body")
		}
		return nil
	}
	mediaType, media := choose(body.Content, isJSON)
	formType, form := choose(body.Content, func(name string) bool { return name == urlEncoded || name == multipart })
	if media == nil {
		mediaType, media = choose(body.Content, func(string) bool { return true })
	}
	whole := field{"body", "request", body.Description, media.Schema, body.Required}
	schema := merged(media.Schema)
	members := membersOf(schema, "body")
	// Swagger's formData is a form, whatever the document says that it consumes.
	isFormData := slices.ContainsFunc(members, func(f field) bool { return merged(f.schema).Extensions["x-formData-name"] != nil })
	switch sendsJSON := isJSON(mediaType) || namesJSON(mediaType); {
	case isFormData || (form != nil && !sendsJSON):
		return b.form(cmp.Or(form, media), strings.HasPrefix(formType, multipart))
	case !sendsJSON:
		whole.schema, whole.isRequired = openapi3.NewStringSchema().NewRef(), true
		b.call.Body = b.slot(whole, "")
	case members == nil || len(b.inputs)+len(members) > compiler.MaxInputs || isOpen(schema):
		b.call.JSON = encode(b.slot(whole, ""))
	default:
		slots := map[string]string{}
		for _, member := range members {
			slots[member.name] = b.slot(member, "")
		}
		b.call.JSON = encode(slots)
	}
	if !strings.Contains(mediaType, "*") && (mediaType != "application/json" || b.call.JSON == nil) {
		b.call.Headers["Content-Type"] = mediaType
	}
	return nil
}

// isOpen reports whether an object may have members besides its properties.
func isOpen(schema *openapi3.Schema) bool {
	others := schema.AdditionalProperties
	return len(schema.OneOf)+len(schema.AnyOf)+len(schema.PatternProperties) > 0 || others.Schema != nil || (others.Has != nil && *others.Has)
}

func (b *builder) form(media *openapi3.MediaType, isMultipart bool) error {
	members := membersOf(merged(media.Schema), "body")
	if members == nil && b.RequestBody.Value.Required {
		return errors.New("its form has no named fields")
	}
	isMultipart = isMultipart || slices.ContainsFunc(members, isFile)
	for _, member := range members {
		how, as := *cmp.Or(media.Encoding[member.name], &openapi3.Encoding{}), ""
		schema := merged(member.schema)
		switch how.Extensions = schema.Extensions; {
		case isFile(member):
			as, member.description = ":file", strings.TrimSpace(schema.Description+" (the file's content, as text)")
		case strings.Contains(how.ContentType, "json") || (kindOf(schema) == "object" && how.Style == "" && how.Explode == nil):
			as = ":json"
		}
		switch pair, err := b.pair(member, as, how); {
		case err == nil:
			b.call.Form = append(b.call.Form, pair)
		case member.isRequired:
			return err
		default:
			b.note("An optional field is left out, since %v.", err)
		}
	}
	if isMultipart && b.call.Form != nil {
		b.call.Headers["Content-Type"] = multipart
	}
	return nil
}

func isFile(f field) bool {
	schema := merged(f.schema)
	if kindOf(schema) == "array" {
		schema = merged(schema.Items)
	}
	return schema.Format == "binary" || (schema.ContentMediaType != "" && schema.ContentEncoding == "")
}
