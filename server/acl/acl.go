// Package acl decides who a client is and what it may do.
package acl
